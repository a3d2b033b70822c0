"""An index's templates follow from its pages alone."""

import shutil

import pytest

import websim
from tests.templates.made_sites import FOOTER, framed, page, product, prose, shop
from websim.indexer.build import settling

COUNT = 60


def contents(index):
    """All that a template decides of each page."""
    with index._store.reader() as reader:
        pages = (reader.page(info.id) for info in reader.infos())
        return {
            each.info.url: (d.main_text, d.blocks, d.counts.counts.tobytes())
            for each in pages
            if (d := each.derived)
        }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    with websim.Index.open(tmp_path_factory.mktemp("shop") / "i", create=True) as index:
        index.add(shop(COUNT), render=False)
        yield index


@pytest.fixture
def copy(whole, tmp_path):
    shutil.copytree(whole.path, tmp_path / "copy")
    with websim.Index.open(tmp_path / "copy") as index:
        yield index


def test_every_page_has_the_template_also_those_that_came_before_it(whole):
    records = list(whole.export())
    assert len({record.template for record in records} - {None}) == 1
    assert all(record.template and record.main_text.startswith("€") for record in records)
    assert not any(FOOTER in record.main_text for record in records)
    assert not whole.check()


def test_order_runs_shards_and_merges_change_nothing(whole, tmp_path):
    pages = shop(COUNT)[::-1]
    with (
        websim.Index.open(tmp_path / "a", create=True, shards=3) as index,
        websim.Index.open(tmp_path / "b", create=True) as other,
    ):
        index.add(pages[:2], render=False)
        assert [record.template for record in index.export()] == [None, None]
        other.add(pages[2:9], render=False)
        index.merge(other.path)
        index.add(pages[9:], render=False)
        assert contents(index) == contents(whole)


def test_a_template_goes_with_its_pages(copy):
    copy.remove(*(each.url for each in shop(COUNT)[2:]))
    assert [record.template for record in copy.export()] == [None, None]
    assert not copy.inspect(shop(1)[0].url).template


def test_a_run_that_was_cut_short_is_finished_by_the_next(whole, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with websim.Index.open(tmp_path / "i", create=True) as index:
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr(settling, "_corrected", interrupted)
            index.add(shop(COUNT), render=False)
        index.add(shop(COUNT), render=False)
        assert contents(index) == contents(whole)


def test_a_further_page_derives_no_other_again(copy, monkeypatch):
    again, derive_with = [], settling.derive_with

    def noted(each, *rest):
        again.append(each.info.url)
        return derive_with(each, *rest)

    monkeypatch.setattr(settling, "derive_with", noted)
    (new,) = shop(1, start=COUNT)
    copy.add(new, render=False)
    assert again == [new.url]
    assert copy.get(new.url).template == copy.get(shop(1)[0].url).template


def test_copies_and_captures_of_a_page_are_not_its_siblings(tmp_path):
    stamped = [
        product(1).replace("<div class=side>", f"<div class=side>Visit {n}") for n in range(6)
    ]
    copies = [page(f"p/1?session={n}", html) for n, html in enumerate(stamped)]
    captures = [page("today", product(n), "other.example") for n in range(4)]
    with websim.Index.open(tmp_path / "i", create=True) as index:
        index.add(copies + captures, render=False)
        records = list(index.export(all_captures=True))
    assert len(records) == 10
    assert not any(record.template for record in records)
    assert all("Parameters" in record.main_text for record in records)


def test_a_query_from_outside_gets_its_sites_template(whole):
    html = framed("Opening hours", "<p>Closed today.</p>", "ware")
    seen = whole.inspect(page("hours", html))
    assert seen.template == whole.get(shop(1)[0].url).template
    assert [b.text for b in seen.blocks if b.region == "own"] == ["Opening hours", "Closed today."]
    assert {b.region for b in seen.blocks} == {"own", "frame"}
    assert set(seen.terms) == {"opening", "hours", "closed", "today"}
    assert whole.inspect(page("hours", html, "other.example")).template is None


def test_markdown_is_exported_on_request(whole):
    assert {record.markdown for record in whole.export()} == {None}
    first = next(iter(whole.export(markdown=True)))
    assert first.markdown == whole.get(first.id, markdown=True).markdown
    assert first.markdown.startswith("# Shackle") and "| Weight | Length |" in first.markdown


def test_a_page_that_cannot_be_derived_again_stops_no_build(copy, monkeypatch, caplog):
    monkeypatch.setattr(settling, "derive_with", lambda *_: 1 / 0)
    assert copy.add(shop(1, start=COUNT), render=False).added == 1
    assert "a page stays as it was derived (ZeroDivisionError" in caplog.text


def test_a_reprint_goes_though_its_site_adds_a_sentence_to_every_article(tmp_path):
    notice = "<p>Prices were right when we wrote this, and we may earn a fee from links.</p>"
    logs = [page(f"{n}", framed(f"Log {n}", prose(n, 5) + notice, "post")) for n in range(4)]
    first = f"<title>Log 1</title><h1>Log 1</h1>{prose(1, 5)}{prose(99, 1)}"
    with websim.Index.open(tmp_path / "i", create=True) as index:
        index.add([*logs, page("log", first, "other.example")], render=False)
        assert "earn a fee" in index.get(logs[1].url).main_text
        assert [(r.url, r.reason) for r in index.dedupe() if not r.keep] == [
            (logs[1].url, "extract")
        ]
