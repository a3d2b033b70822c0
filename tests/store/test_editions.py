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

    def derive(page):
        if len(made) == fail_after:
            raise KeyboardInterrupt
        made.append(page.info.id)
        return by_id[page.info.id]

    with Writer(store) as writer:
        writer.derive_again("9.9-new", derive, store.settings, b"trees")


def test_an_interrupted_upgrade_shows_no_new_page_and_resumes_where_it_stopped(tmp_path):
    with made_store(tmp_path, OLD, shards=2) as store, Store.open(tmp_path) as reader:
        with pytest.raises(KeyboardInterrupt):
            derive_again(store, [], fail_after=150)
        assert (reader.model, reader.classifier(), check(reader.reader())) == (MODEL, None, [])
        Reference(OLD).assert_agrees(reader, OLD[0])

        derive_again(store, rest := [])
        assert 50 <= len(rest) < 120
        assert (reader.model, reader.classifier(), check(reader.reader())) == (
            "9.9-new",
            b"trees",
            [],
        )
        Reference(NEW).assert_agrees(reader, NEW[0])
        with store.reading() as readers:
            assert sum(shard.txn.count("features") for shard in readers.values()) == len(NEW)
        assert len(list(tmp_path.glob("*/*.rows"))) == 2


def test_pages_change_after_an_upgrade_was_given_up(tmp_path):
    with made_store(tmp_path, OLD[:-1], shards=2) as store:
        with pytest.raises(KeyboardInterrupt):
            derive_again(store, [], fail_after=150)
        with Writer(store) as writer:
            writer.add(OLD[-1:])
            writer.remove([OLD[1].info.id])
            with pytest.raises(StoreError, match="websim rebuild"):
                writer.add(NEW[1:2])
        assert check(store.reader()) == []
        derive_again(store, [])
        Reference([NEW[0], *NEW[2:]]).assert_agrees(store, NEW[0])
