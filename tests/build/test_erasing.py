"""What `remove` takes, and that neither it nor a URL's password leaves a trace."""

import json
import shutil

import pytest

import websim
from tests.sources.conftest import serve  # noqa: F401
from tests.sources.samples import har_entry, page, redirect, response, write
from websim.core.logins import without_logins
from websim.indexer.store.store import Store

WORDS = "A kite flies because the wind presses on its sail. " * 5


@pytest.fixture
def new(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        yield index


def files_holding(index, text):
    files = (path for path in index.path.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes()]


def urls(index):
    return sorted(row.url for row in index.export(all_captures=True))


def test_a_folder_is_removed_with_its_archives_and_failures_even_if_it_is_gone(new, tmp_path, cli):
    files = {"a.html": page(WORDS), "b.html": b" ", "c.warc": response("http://a.test/", page("c"))}
    folder, beside = write(tmp_path / "my site", files), write(tmp_path / "my site 2", files)
    new.add(folder, beside / "a.html", no_render=True)
    shutil.rmtree(folder)
    assert "Removed 2 captures" in cli("remove", folder, "-i", new.path).err
    assert (urls(new), list(new.failures())) == ([(beside / "a.html").as_uri()], [])
    with pytest.raises(websim.UnknownPageError):
        new.remove(folder)


@pytest.mark.parametrize(
    ("prefix", "left"),
    [
        ("https://news.exa", ["https://other.example/a"]),
        ("NEWS.", ["https://other.example/a"]),
        ("https://news.example/a", ["https://news.example/b", "https://other.example/a"]),
    ],
)
def test_a_prefix_may_end_anywhere(new, cli, prefix, left):
    every = ["https://news.example/a", "https://news.example/b", "https://other.example/a"]
    new.add(*(websim.Html(page(WORDS), url) for url in every), no_render=True)
    assert sorted(row.url for row in new.export(url_prefix=prefix)) + left == every
    for wrong in ("", "https://none"):
        assert cli("remove", every[2], "--url-prefix", wrong, "-i", new.path).status == 2
    assert cli("remove", "--url-prefix", prefix, "-i", new.path).status == 0
    assert urls(new) == left


def test_a_removed_site_leaves_no_url_in_any_file(new, tmp_path):
    records = [
        response("http://secret.test/a", page(WORDS)),
        response("http://www.secret.test/missing", page("No"), status=404),
        redirect("http://secret.test/old", "http://secret.test/a"),
        redirect("http://other.test/out", "http://secret.test/nowhere"),
        response("http://other.test/", page(WORDS)),
        response("http://other.test/missing", page("No"), status=404),
    ]
    new.add(write(tmp_path, {"a.warc": b"".join(records)}) / "a.warc", no_render=True)
    with Store.open(new.path) as store:
        aliases = {"http://short.test/1": "http://secret.test/a"}
        store.write_catalog(lambda catalog: catalog.add_aliases(aliases))
    assert "data.mdb" in files_holding(new, "secret.test/old")
    new.remove(site="secret.test")
    assert [row.url for row in new.failures()] == ["http://other.test/missing"]
    new.compact()
    assert files_holding(new, "secret.test") == []
    assert (urls(new), new.check()) == (["http://other.test/"], [])


def test_no_password_is_stored_or_printed(new, tmp_path, serve, cli):  # noqa: F811
    site = serve({"/": page(WORDS)})
    base, other = site.url.replace("//", "//ann:hunter2@"), "http://ann:hunter2@a.test"
    links = f'<link rel=canonical href="{other}/c"><link rel=stylesheet href="{other}/s.css">'
    entries = [har_entry(f"{other}/har", page(WORDS).decode())]
    files = {
        "a.warc": response(f"{other}/", page(f'{WORDS}<a href="{other}/b">b</a>', links))
        + response(f"{other}/no", b"<p>No", status=404)
        + redirect(f"{other}/r", f"{other}/nowhere"),
        "a.har": json.dumps({"log": {"entries": entries}}).encode(),
    }
    listed = f"url,from\n{base}/x,{other}\nann:hunter2@a.test,b\nhttp://ann:hunter2#@a,b\n"
    write(tmp_path, {"list.csv": listed.encode()})
    sources = write(tmp_path / "in", files), tmp_path / "list.csv", base
    new.add(websim.Html(page(WORDS), f"{other}/html"))
    printed = [
        cli(*command, "-i", new.path)
        for command in (
            ("index", *sources, "--format", "json"),
            ("export", "--all-captures"),
            ("info", "--failures"),
            ("inspect", f"{other}/", "--format", "json"),
            ("similar", f"{other}/"),
            ("similar", f"{other}/unknown"),
            ("history", f"{other}/"),
            ("index", "http://ann:hunter2/@a.test:x/"),
            ("match", base, "--no-sandbox", "--format", "json"),
        )
    ]
    assert urls(new) == [f"{site.url}/", *(f"http://a.test/{n}" for n in ("", "har", "html"))]
    assert [ran for ran in printed if "hunter2" in ran.out + ran.err] == []
    assert files_holding(new, "hunter2") == []
    with Store.open(new.path) as store:
        assert store.reader().rendering("http://a.test/").links == ("http://a.test/b",)


@pytest.mark.parametrize(
    "text",
    ["http://a.test:8080/@ann", "http://[::1]/a@2x.png", "see http://a.test/ or ann@a.test"],
)
def test_other_at_signs_stay(text):
    assert without_logins(text) == text
