import pytest

import websim
from websim.indexer.build import phones
from websim.indexer.store.store import Store

TEXT = "<h1>Kites</h1><p>A kite flies because the wind presses on its sail.</p>"
SIGN_IN = TEXT + "<form><input name=user><input type=password></form>"


def with_phone(path):
    with Store.open(path) as store, store.reader() as reader:
        return {info.url for info in reader.infos() if reader.page(info.id).rendering.phone}


def pages(*names, html=TEXT):
    return [websim.Html(html, url=f"https://a.test/{name}") for name in names]


def urls(*names):
    return {f"https://a.test/{name}" for name in names}


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(phones, "FIRST_PAGES", 2)
    with websim.Index.open(tmp_path / "index", create=True, tabs=1) as index:
        index.add(pages("1"))
        index.add(pages("2", "3", "", "?page=2"), pages("login", html=SIGN_IN))
        yield index


def test_first_pages_front_pages_and_sign_in_pages_keep_a_phones_layout(index, tmp_path):
    expected = urls("1", "2", "", "login")
    assert with_phone(index.path) == expected
    assert not index.load(websim.Html(SIGN_IN, url="https://b.test/")).rendering.phone

    index.add(pages("2", "3", html=TEXT + "<p>It has changed."))
    index.remove("https://a.test/1")
    index.rebuild()
    index.compact()
    assert not index.check()
    with websim.Index.open(tmp_path / "merged", create=True) as merged:
        merged.merge(index.path)
    assert with_phone(tmp_path / "merged") == expected - urls("1")


def test_phone_renders_only_the_pages_again_that_lack_it(index):
    assert index.add(pages("2", "3")).unchanged == 2
    report = index.add(pages("2", "3"), phone=True)
    assert (report.unchanged, report.updated) == (1, 1)
    assert with_phone(index.path) == urls("1", "2", "3", "", "login")


def test_phone_needs_a_browser(index):
    with pytest.raises(websim.UsageError, match="--no-render"):
        index.add(pages("3"), phone=True, render=False)
