import functools
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from distributed import Client

import websim
from benchmarks.distributed.builds import agreement, take_turn
from benchmarks.distributed.loopback import wait_until
from tests.sources.samples import by_record, page, response, wacz, write
from websim.indexer.classifier.model import shipped
from websim.indexer.derive import Recipe
from websim.indexer.sources.reading import read_sources

STYLED = '<link rel="stylesheet" href="s.css">'
HIDING = b".hidden { display: none }"


def styled_page(name):
    """Its text shows whether the stylesheet was found."""
    return page(f"Words from {name}<span class=hidden> unstyled</span>", STYLED)


def texts(index):
    return sorted(record.main_text for record in index.export())


def test_a_build_that_loses_a_worker_equals_a_local_one(cluster, site, tmp_path):
    deaths = cluster.log("worker").count("Restarting worker")
    take_turn(cluster, tmp_path / "plain", [site], 20, None)
    turn = take_turn(cluster, tmp_path / "dask", [site], 20, cluster.address, kill_after=4)
    found = agreement(tmp_path / "plain", tmp_path / "dask", cluster.address)

    assert cluster.log("worker").count("Restarting worker") == deaths + 1
    assert (turn.pages, turn.failed) == (20, 0)
    assert (found.pages, found.same_pages, found.damage) == (20, True, 0)
    assert found.largest_difference < 1e-4
    assert found.largest_hit_difference < 1e-4


@pytest.fixture
def live_site(tmp_path):
    files = {"index.html": page('Words from a start <a href="next.html">page</a>')}
    write(tmp_path / "live", files | {"next.html": styled_page("a crawl"), "s.css": HIDING})
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "live")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def warc(name):
    host = f"http://{name.lower()}.test"
    records = [
        response(f"{host}/", styled_page(name)),
        response(f"{host}/s.css", HIDING, "text/css"),
    ]
    return by_record(records)


def test_every_kind_of_source_is_rendered_with_its_styles(cluster, live_site, tmp_path):
    mhtml = (
        b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n--b\r\n'
        b"Content-Type: text/html\r\nContent-Location: http://mhtml.test/\r\n\r\n%s\r\n--b\r\n"
        b"Content-Type: text/css\r\nContent-Location: http://mhtml.test/s.css\r\n\r\n%s\r\n--b--\r\n"
    ) % (styled_page("MHTML"), HIDING)
    files = {"a.html": styled_page("a folder"), "s.css": HIDING, "a.mhtml": mhtml}
    saved = write(tmp_path / "saved", files | {"a.warc.gz": warc("WARC"), "b.html": page("")})
    wacz(saved / "a.wacz", {"archive/data.warc.gz": warc("WACZ")})
    sources = saved, websim.Html(page("Words from memory")), live_site

    with (
        Client(cluster.address, set_as_default=False) as client,
        websim.Index.open(tmp_path / "index", create=True) as index,
    ):
        report = index.add(*sources, depth=1, delay=0, scheduler=client)
        assert not client.run_on_scheduler(lambda: "websim" in __import__("sys").modules)
        assert (report.failed, report.skipped) == ({}, {"blank": 1})
        names = ["MHTML", "WACZ", "WARC", "a crawl", "a folder", "a start page", "memory"]
        assert texts(index) == [f"Words from {name}" for name in names]


def test_workers_use_the_indexs_own_classifier(cluster, site, tmp_path):
    own = replace(shipped(), token_weights=shipped().token_weights / 2)
    (tmp_path / "own.model").write_bytes(own.to_bytes())
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.rebuild(model=tmp_path / "own.model")
        assert index.add(site, sample=4, scheduler=cluster.address).added == 4
        assert index.info().model == Recipe(own).versions.model != Recipe().versions.model


def test_a_long_build_goes_in_batches_and_a_second_keeps_updates_and_adds(cluster, tmp_path):
    files = {f"{number}.html": page(f"Words on tree{number}") for number in range(150)}
    folder = write(tmp_path / "pages", files | {"elm.html": page("")})
    with (
        Client(cluster.address, set_as_default=False) as client,
        websim.Index.open(tmp_path / "index", create=True, shards=3) as index,
    ):

        def tasks():
            return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

        before = tasks()
        first = index.add(folder, render=False, parts=True, scheduler=client)
        assert (first.added, first.skipped) == (150, {"needs_rendering": 1})
        assert tasks() - before < 100

        write(folder, {"elm.html": page("Words on elm"), "7.html": page("Words on acorns")})
        second = index.add(folder, render=False, meta={"run": "2"}, scheduler=client)
        assert (second.added, second.updated, second.unchanged) == (1, 1, 149)
        assert index.similar(text="acorns", where={"run": "2"})[0].url.endswith("/7.html")
        assert (len(index), list(index.failures()), index.check()) == (151, [], [])


@pytest.fixture
def bucket(tmp_path, s3_env, monkeypatch):
    """The folder that rclone serves as s3://crawl."""
    rclone = shutil.which("rclone", path=Path(sys.executable).parent) or shutil.which("rclone")
    if (
        not rclone
        or b"serve s3"
        not in subprocess.run([rclone, "serve", "s3", "-h"], capture_output=True).stdout
    ):
        pytest.skip("the S3 server is rclone 1.65 or later; install it, as `.ci/run` does")
    for name, value in s3_env.items():
        monkeypatch.setenv(name, value)
    folder = tmp_path / "buckets" / "crawl"
    folder.mkdir(parents=True)
    options = {
        "addr": s3_env["AWS_ENDPOINT_URL"].removeprefix("http://"),
        "auth-key": f"{s3_env['AWS_ACCESS_KEY_ID']},{s3_env['AWS_SECRET_ACCESS_KEY']}",
        "dir-cache-time": "0s",
        "config": tmp_path / "rclone.conf",
    }
    command = [rclone, "serve", "s3", folder.parent, *(f"--{k}={v}" for k, v in options.items())]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: server.poll() is not None or server.net_connections())
            yield folder
        finally:
            server.terminate()


def test_workers_read_warcs_from_an_s3_server(cluster, bucket, cli, tmp_path):
    pages = by_record([response(f"http://a.test/{n}", styled_page(f"S3 {n}")) for n in range(3)])
    styles = by_record([response("http://a.test/s.css", HIDING, "text/css")])
    write(bucket, {"2025/pages.warc.gz": pages, "2025/styles.warc.gz": styles})

    command = ("index", "s3://crawl/2025", "-i", tmp_path / "index")
    ran = cli(*command, "--scheduler", cluster.address)
    assert ran.status == 0, ran.err
    with websim.Index.open(tmp_path / "index") as index:
        assert texts(index) == [f"Words from S3 {n}" for n in range(3)]

    write(bucket, {"2025/later.warc.gz": warc("later")})
    assert "Would render 1 page, 3 unchanged" in cli(*command, "--dry-run").err


def test_a_local_cluster_listens_on_loopback_and_leaves_nothing_running(site, tmp_path):
    me = psutil.Process()

    def listening(processes):
        found = (each for process in processes for each in process.net_connections())
        return {each.laddr for each in found if each.status == psutil.CONN_LISTEN}

    others, own_ports = set(me.children(recursive=True)), listening([me])
    started, ports = [], set()

    def look(_):
        if not started:
            started.extend(set(me.children(recursive=True)) - others)
            ports.update(listening([me, *started]) - own_ports)

    with websim.Index.open(tmp_path, create=True, shards=2) as index:
        assert index.add(site, sample=3, scheduler="local", on_page=look).added == 3
    assert {port.ip for port in ports} == {"127.0.0.1"}
    assert listening([me]) == own_ports
    wait_until(lambda: not any(map(is_alive, started)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_s3_object_that_is_replaced_after_its_scan_is_not_read(bucket):
    def crawl(version):
        return response("http://a.test/", page(version))

    write(bucket, {"a.warc": crawl("one")})
    os.utime(bucket / "a.warc", (1e9, 1e9))
    with read_sources(["s3://crawl/a.warc"]) as reading:
        [capture] = reading
        write(bucket, {"a.warc": crawl("two")})
        with pytest.raises(websim.PageError, match=r"unreadable.*replaced"):
            capture.opener.open()
