"""Every command and route, on an index that has some unrendered pages and on one that has only."""

import base64
import shutil

import pytest
from playwright.sync_api import expect

import websim
from websim.cli.group import SECTIONS

PLAIN = "https://quayside-savings.example/sign-in"
OTHER = "https://lumen.example/why-two-tides"
NO_INDEX = {"demo", "doctor", "serve"}
# What a page without a look cannot do is refused in words that say so.
NEEDS_A_LOOK = ("no look", "no parts")


@pytest.fixture(scope="module", params=["mixed", "unrendered"])
def built(request, demo, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "index"
    with websim.Index.open(path, create=True) as index:
        index.add(demo / "crawl.warc.gz", demo / "later.warc.gz", no_render=True, parts=True)
        if request.param == "mixed":
            index.add(demo / "crawl.warc.gz", demo / "later.warc.gz", include=["lumen", "ledger"])
    return path, request.param == "mixed"


def test_every_command_works(built, cli, demo, index, tmp_path):
    path, is_mixed = shutil.copytree(built[0], tmp_path / "index"), built[1]
    shot, out, suspect = tmp_path / "shot.jpg", tmp_path / "out", demo / "suspect.html"
    shot.write_bytes(index.screenshot(OTHER))
    labels, blocks = tmp_path / "labels.csv", tmp_path / "blocks.csv"
    with websim.Index.open(path) as opened:
        pages = list(opened.export())
        rows = [(p.url, b.block_class, b.text) for p in pages for b in opened.inspect(p.id).blocks]
    labels.write_text("url,group\n" + "".join(f"{p.url},{p.site}\n" for p in pages))
    cells = (f'{url},{kind},"{text.replace(chr(34), "")}"\n' for url, kind, text in rows)
    blocks.write_text("url,block_class,text\n" + "".join(cells), encoding="utf-8")
    works = [
        *(("similar", query, "--explain") for query in (PLAIN, OTHER, suspect)),
        ("similar", PLAIN, "--rerank", 5, "--preset", "auto"),
        ("similar", OTHER, "--max-wireframe-distance", 1),
        ("similar", "--text", "tides"),
        ("similar", "--all"),
        ("similar", "--all", "-M", 0, "--preset", "auto"),
        ("compare", PLAIN, OTHER, "--picture", out.with_suffix(".png")),
        ("compare", suspect, PLAIN, "--part-a", "form", "--part-b", "form"),
        ("wireframe", PLAIN, "--out", out.with_suffix(".svg")),
        ("inspect", PLAIN, "--html", out),
        *(("cluster", "--by", by, "--html", out) for by in ("text", "both")),
        ("cluster", "--summary", "--max-wireframe-distance", 1),
        ("dedupe",),
        ("changes", "--from", "2025-03", "--html", out),
        ("redirects", "--from", "2025-03", "--format", "nginx"),
        ("history", PLAIN),
        ("export",),
        ("info",),
        ("bench", "recall", "--queries", 5),
        ("bench", "recall", "--labels", labels),
        ("tune", labels, "--fit", "powers", "--fit", "look", "--dry-run"),
        ("tune", labels, "--by-kind", "--dry-run"),
        ("train", blocks, "--out", out),
        ("game", "report"),
        ("extension", tmp_path / "extension"),
        ("merge", built[0]),
        ("index", suspect, "--no-render"),
        ("remove", suspect),
        ("rebuild",),
        ("compact",),
        ("check",),
    ]
    needs_a_look = [
        (("cluster", "--by", "look", "--html", out), is_mixed),
        (("similar", OTHER, "-M", 0), is_mixed),
        (("bench", "recall", "-M", 0, "--queries", 20), is_mixed),
        (("similar", shot, "--explain"), is_mixed),
        (("similar", OTHER, "--part", "nav", "--explain"), is_mixed),
        (("similar", PLAIN, "-M", 0), False),
        (("compare", PLAIN, shot), False),
    ]
    faults = {}
    for command, can in [*needs_a_look, *((command, True) for command in works)]:
        ran = cli(*command, "-i", path)
        is_refused = ran.status == 2 and any(words in ran.err for words in NEEDS_A_LOOK)
        if not (ran.status == 0 if can else is_refused):
            faults[command] = ran.err
    assert faults == {}

    files = "--evidence", out.parent, "--html", out
    matched = cli("match", suspect, shot, "-i", path, *files, "--format", "json")
    assert [row["match"] for row in matched.rows] == [PLAIN, OTHER if is_mixed else None]
    commands = {name for section in SECTIONS.values() for name in section}
    assert {command[0] for command in works} | {"match"} == commands - NO_INDEX


def test_every_route_works(built, serve, demo, index, tmp_path):
    client = serve(shutil.copytree(built[0], tmp_path / "index"), allow_write=True)
    page = client.json("page", page=PLAIN)["id"]
    suspect = (demo / "suspect.html").read_bytes()
    started = {
        "match": client.post("/api/match/file", content=suspect),
        "clusters": client.post("/api/clusters?by=both"),
        "dedupe": client.post("/api/dedupe"),
        "changes": client.post("/api/changes?from=2025-03"),
        "redirects": client.post("/api/redirects?from=2025-03"),
        "jobs": client.post("/api/pages/file?no_render=true", content=suspect),
    }
    jobs = {name: client.finished(response) for name, response in started.items()}
    assert {name: job["error"] for name, job in jobs.items() if job["status"] != "done"} == {}
    by_look = client.finished(client.post("/api/clusters?by=look"))
    assert by_look["status"] == "done" if built[1] else "no look" in by_look["error"]

    given = {"page": page, "a": page, "b": OTHER, "cluster": 0, "before": page, "after": page}
    given["key"] = jobs["clusters"]["result"]["keys"][0]
    refused = {}
    for route, methods in client.get("/openapi.json").json()["paths"].items():
        if "get" in methods:
            job = jobs.get(route.split("/")[2] if "{job}" in route else "jobs")["id"]
            asked = {each["name"] for each in methods["get"].get("parameters", ())}
            values = {name: value for name, value in given.items() if name in asked}
            values |= {"format": "nginx"} if route.endswith("/rules") else {}
            values |= {"part": "form"} if route.endswith("/box") else {}
            address = route.format(id=page, job=job, number=0, player="p" * 20)
            if (answer := client.get(address, params=values)).status_code != 200:
                refused[route] = answer.status_code
    assert refused == {"/api/pages/{id}/screenshot": 404}

    picture = base64.b64encode(index.screenshot(OTHER)).decode()
    seen = {"picture": picture, "url": "https://a.example/", "width": 1280}
    for route in ("hello", "match", "similar", "protect"):
        answer = client.post(f"/api/extension/{route}", json=seen | {"lines": [], "fields": []})
        assert answer.is_success or (not built[1] and answer.is_client_error), answer.text


def test_the_game_deals_only_pages_with_a_picture(built):
    with websim.Index.open(built[0]) as index:
        game = index.game(save=False, seed=0)
        if not built[1]:
            with pytest.raises(websim.UsageError, match="has 0 that are rendered"):
                game.ready("ann", alone=True)
            return
        for player in "abcdef":
            turn = game.ready(player, alone=True)
            assert all(map(index.screenshot, (turn.page, *turn.options)))


def test_the_interface_shows_wireframes_in_place_of_screenshots(built, serve, visit):
    tab = visit(serve(built[0]), f"/compare?a={PLAIN}&b={OTHER}")
    expect(tab.get_by_alt_text("Wireframe")).to_have_count(1 if built[1] else 2)
