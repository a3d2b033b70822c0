import gzip
import re
import signal
import subprocess
import sys
import threading
import xml.etree.ElementTree as ET
from pathlib import Path

import httpx
import pytest
from starlette.exceptions import HTTPException

import websim
from tests.store.made_pages import made_page, made_store
from websim.core.rows import as_row
from websim.demo import QUERY
from websim.indexer.store.store import Store
from websim.server import jobs, uploads
from websim.server.settings import JOB_QUEUE

ROOT = Path(__file__).parents[2]
SIGN_IN = "https://quayside-savings.example/sign-in"
ARTICLE = "<title>Kites</title><h1>Kites</h1><p>" + "A kite needs wind and a long string. " * 9


@pytest.mark.parametrize(
    "options",
    [
        {"page": QUERY},
        {"page": QUERY, "text_power": 0, "k": 3, "explain": True},
        {"page": QUERY, "vis_power": 0, "per_site": 1, "exclude_site": ["lumen.example"]},
        {"page": QUERY, "site": ["workbench.example"], "until": "2024", "exact": True},
        {"page": QUERY.removeprefix("https://"), "rerank": 4, "k": 4},
        {"text": "spring tides"},
    ],
)
def test_similar_gives_the_rows_of_the_python_api(client, index, options):
    expected = [as_row(hit) for hit in index.similar(**options)]
    assert expected
    assert client.json("similar", **options) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [("exclude_site", "lumen.example"), ("max_image_share", 0.01), ("until", "2024")],
)
def test_a_filter_does_the_same_by_option_and_by_parameter(client, cli, demo, name, value):
    search = ("similar", QUERY, "-k", 50, "-i", demo / "index", "--format", "json")
    filtered = cli(*search, f"--{name.replace('_', '-')}", value).rows
    assert 0 < len(filtered) < len(cli(*search).rows)
    assert client.json("similar", page=QUERY, k=50, **{name: value}) == filtered


def test_compare_adds_the_matched_boxes(client, index):
    expected = index.compare(QUERY, SIGN_IN)
    found = client.json("compare", a=QUERY, b=SIGN_IN)
    assert found == {**as_row(expected), "boxes": as_row(expected.boxes())}


def test_a_page_has_a_record_pictures_blocks_and_a_history(client, index):
    page = client.json("page", page="https://workbench.example/read-a-tide-table")
    assert page == as_row(index.get(page["url"]))
    base = f"/api/pages/{page['id']}"
    assert client.get(f"{base}/screenshot").content == index.screenshot(page["id"])
    assert ET.fromstring(client.get(f"{base}/wireframe").text).tag.endswith("svg")
    assert "heading" in {
        b["block_class"] for b in client.get(f"{base}/inspection").json()["blocks"]
    }
    years = [capture["captured_at"][:4] for capture in client.get(f"{base}/history").json()]
    assert years == ["2023", "2024", "2025"]


def test_a_sample_has_each_page_once_and_follows_its_seed(client, index):
    assert sorted(page["id"] for page in client.json("pages", count=200)) == sorted(
        page.id for page in index.export()
    )
    assert (
        client.json("pages", seed=1) == client.json("pages", seed=1) != client.json("pages", seed=2)
    )


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("similar", 400, "either a page or text"),
        ("similar?text=tide&k=201", 422, "k: Input should be less than or equal to 200"),
        ("similar?text=tide&sight=a", 422, "sight"),
        ("similar?text=tide&min_image_share=2", 422, "less than or equal to 1"),
        ("similar?text=tide&since=soon", 400, "is not a date"),
        ("similar?text=tide&text_power=nan", 422, "text_power"),
        ("similar?page=https://lumen.example/nope", 404, "is not in the index"),
        (f"pages/{'0' * 20}/screenshot", 404, "is not in the index"),
        ("jobs/nope", 404, "no job"),
        ("nope", 404, "/openapi.json"),
    ],
)
def test_a_bad_request_gets_one_line_that_says_why(client, path, status, words):
    response = client.get(f"/api/{path}")
    assert response.status_code == status
    assert words in response.json()["error"]


def test_an_upload_is_a_query_and_stays_out_of_the_index(writer, demo):
    pages = writer.json("info")["index"]["pages"]
    body = gzip.compress((demo / "suspect.html").read_bytes())
    upload = writer.post("/api/uploads/file?name=mail.html", content=body).json()
    assert re.fullmatch(r"upload:\w{12}/mail\.html", upload["url"])
    best = writer.json("similar", page=upload["id"])[0]
    assert best["url"] == SIGN_IN
    assert writer.json("compare", a=upload["id"], b=SIGN_IN)["score"] == pytest.approx(
        best["score"]
    )
    assert writer.get(f"/api/pages/{upload['id']}/screenshot").content.startswith(b"\xff\xd8")
    assert writer.json("info")["index"]["pages"] == pages


def test_an_upload_that_is_not_one_page_says_so(writer, demo):
    crawl = (demo / "crawl.warc.gz").read_bytes()
    for body, words in (
        (b"", "empty"),
        (b"PK\x03\x04", "zip file holds no WARC"),
        (b"%PDF-1.7 ...", "pdf"),
        (b"BM\x46" + bytes(7) + b"\x36\0\0\0\x28" + bytes(55), "BMP"),
        (crawl, "the file: it holds more"),
    ):
        response = writer.post("/api/uploads/file", content=body)
        assert response.status_code == 422
        assert words in response.json()["error"]


def test_a_full_render_queue_refuses_and_frees_its_places(client, monkeypatch):
    monkeypatch.setattr(uploads, "RENDER_QUEUE", 1)
    sending, release = threading.Event(), threading.Event()

    def slowly():
        yield b" "
        sending.set()
        release.wait()

    first = threading.Thread(target=lambda: client.post("/api/uploads/file", content=slowly()))
    first.start()
    sending.wait()
    queued = any("websim_renders_pending 1" in client.get("/metrics").text for _ in range(500))
    refused = client.post("/api/uploads/file", content=b" ")
    release.set()
    first.join()
    assert queued
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    assert client.post("/api/uploads/file", content=b" ").status_code == 422


def test_pages_are_added_and_removed_by_jobs(writer):
    first, second = "https://kites.example/a", "https://kites.example/b"
    job = writer.finished(
        writer.post("/api/pages", json={"pages": [{"html": ARTICLE, "url": first}]})
    )
    assert (job["status"], job["done"], job["result"]["added"]) == ("done", 1, 1)
    writer.finished(writer.post("/api/pages/file", params={"url": second}, content=ARTICLE))
    assert writer.json("similar", page=first)[0]["url"] == second

    gone = writer.json("page", page=second)["id"]
    assert writer.finished(writer.delete("/api/pages", params={"page": second}))["result"] == [gone]
    assert [hit["url"] for hit in writer.json("similar", text="kite")] == [first]


def test_match_gives_verdicts_and_a_picture_for_an_imitation(writer, demo):
    clone = (demo / "suspect.html").read_text()
    pages = [{"html": clone, "url": "https://clone.example/"}]
    job = writer.finished(writer.post("/api/match?defang=true", json={"pages": pages}))
    (verdict,) = job["result"]
    assert (verdict["status"], verdict["url"]) == ("imitation", "hxxps://clone[.]example/")
    evidence = f"/api/match/{job['id']}/evidence"
    assert writer.get(f"{evidence}/0").content.startswith(b"\x89PNG")
    assert writer.get(f"{evidence}/1").status_code == 404
    assert writer.get(f"/api/clusters/{job['id']}/members?cluster=0").status_code == 409

    own = writer.post("/api/match/file?own=clone.example&url=https://clone.example/", content=clone)
    assert writer.finished(own)["result"][0]["status"] == "own"


def test_clusters_are_made_once_for_each_version_of_the_index(serve, index_copy, index):
    client, expected = serve(index_copy, allow_write=True), index.cluster("look")
    job = client.finished(client.post("/api/clusters?by=look"))
    assert job["result"]["clusters"] == [as_row(cluster) for cluster in expected.clusters]
    members = client.json(f"clusters/{job['id']}/members", cluster=0, offset=1, limit=2)
    assert members == [as_row(member) for member in expected[1:3]]
    assert client.post("/api/clusters?by=look").json()["id"] == job["id"]
    client.finished(client.delete("/api/pages", params={"page": QUERY}))
    assert client.post("/api/clusters?by=look").json()["id"] != job["id"]


def test_jobs_queue_up_to_a_limit_and_can_be_cancelled():
    queue, running = jobs.Jobs(), threading.Event()

    def endless(job):
        while True:
            job.report(1, 2)
            running.set()

    started = [queue.start("add", endless) for _ in range(JOB_QUEUE)]
    running.wait()
    assert [job.status for job in started[:2]] == ["running", "queued"]
    with pytest.raises(HTTPException, match="429"):
        queue.start("match", endless)
    queue.close()
    assert {job.status for job in started} == {"cancelled"}


def test_results_follow_a_writer_in_another_process(serve, tmp_path):
    made_store(tmp_path / "made", [made_page(n) for n in range(5)]).close()
    client, query = serve(tmp_path / "made"), made_page(0).info.id
    assert client.json("info")["index"]["pages"] == 5
    twin = "made_store(sys.argv[1], [made_page(7, seed=0)])"
    script = f"import sys; from tests.store.made_pages import *; {twin}"
    subprocess.run([sys.executable, "-c", script, tmp_path / "made"], check=True, cwd=ROOT)
    assert client.json("info")["index"]["pages"] == 6
    best = client.json("similar", page=query)[0]
    assert (best["title"], best["score"]) == ("Page 7", pytest.approx(1, abs=1e-3))


def test_health_and_metrics(serve, demo):
    client = serve(demo / "index")
    assert client.get("/health").json() == {"status": "ok"}
    for k in (1, 2, 0):
        client.get("/api/similar", params={"text": "tide", "k": k})
    lines = client.get("/metrics").text.splitlines()
    assert "websim_pages 20.0" in lines
    assert 'websim_requests_total{route="similar",status="200"} 2.0' in lines
    assert 'websim_request_seconds_bucket{le="+Inf",route="similar"} 3.0' in lines


def test_the_command_serves_until_it_is_interrupted(demo):
    command = [sys.executable, "-m", "websim", "serve", "--index", demo / "index", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(
                w for w in server.stderr.readline().split() if w.startswith("http://127.0.0.1:")
            )
            assert httpx.get(f"{url}/health", trust_env=False, timeout=60).status_code == 200
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.stderr.read(), server.wait()) == ("", 0)


def test_a_port_in_use_or_a_missing_index_is_one_line(cli, client, demo, tmp_path):
    ran = cli("serve", "-i", demo / "index", "--port", client.base_url.port)
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert "choose another --port" in ran.err
    assert cli("serve", "-i", tmp_path / "none", "--port", 0).status == 1
    assert not (tmp_path / "none").exists()


def test_a_phone_s_layout_can_be_asked_for(serve, tmp_path):
    websim.Index.open(tmp_path / "index", create=True).close()
    client = serve(tmp_path / "index", allow_write=True)
    for name, phone in (("plain", {}), ("asked", {"phone": True})):
        params = {"url": f"https://kites.example/{name}", **phone}
        client.finished(client.post("/api/pages/file", params=params, content=ARTICLE))
    with Store.open(tmp_path / "index") as store, store.reader() as reader:
        kept = [info.url for info in reader.infos() if reader.phone(info.id)]
    assert kept == ["https://kites.example/asked"]
