from dataclasses import replace

import pytest

from tests.search.reference import Reference
from tests.store.made_pages import MODEL, made_page, made_store
from websim.core.errors import StoreError
from websim.indexer.store.check import check
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

OLD = [made_page(n) for n in range(200)]
NEW = [made_page(n, seed=n + 500, model="9.9-new") for n in range(200)]
NEW = [replace(old, derived=new.derived) for old, new in zip(OLD, NEW, strict=True)]


def derive_again(store, made, fail_after=None):
    by_id = {page.info.id: page.derived for page in NEW}

    def derive(pages):
        if fail_after and len(made) >= fail_after:
            raise KeyboardInterrupt
        made.extend(page.info.id for page in pages)
        return [by_id[page.info.id] for page in pages]

    with Writer(store) as writer:
        writer.rebuild(replace(store.settings, classifier="own"), derive, None)


def state(store):
    with store.reader() as reader:
        return reader.model, reader.settings.classifier, check(reader)


def test_an_interrupted_rebuild_shows_no_new_page_and_resumes_where_it_stopped(tmp_path):
    with made_store(tmp_path, OLD, shards=2) as store, Store.open(tmp_path) as other:
        with pytest.raises(KeyboardInterrupt):
            derive_again(store, first := [], fail_after=130)
        assert state(other) == (MODEL, None, [])
        Reference(OLD).assert_agrees(other, OLD[0])

        derive_again(store, rest := [])
        assert rest and sorted(first + rest) == sorted(page.info.id for page in OLD)
        assert state(other) == ("9.9-new", "own", [])
        Reference(NEW).assert_agrees(other, NEW[0])
        assert len(list(tmp_path.glob("*/data.mdb"))) == 3


def test_pages_change_after_a_rebuild_was_given_up(tmp_path):
    with made_store(tmp_path, OLD[:-1], shards=2) as store:
        with pytest.raises(KeyboardInterrupt):
            derive_again(store, [], fail_after=130)
        with Writer(store) as writer:
            writer.add(OLD[-1:])
            writer.remove([OLD[1].info.id])
            with pytest.raises(StoreError, match="websim rebuild"):
                writer.add(NEW[1:2])
        assert (check(store.reader()), list(tmp_path.glob("draft*"))) == ([], [])
        derive_again(store, [])
        Reference([NEW[0], *NEW[2:]]).assert_agrees(store, NEW[0])


def test_a_reader_whose_segments_were_replaced_still_searches_its_commit(tmp_path):
    with made_store(tmp_path, OLD[:50]) as store, store.reader() as reader:
        with Writer(store) as writer:
            writer.add(OLD[50:])
            writer.compact()
        assert reader.collection().statistics.pages == 50
        assert check(reader) == []
