"""Random sequences of changes, held against a dict and the paper's formulas."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.search.reference import Reference, m_and_n
from tests.store.made_pages import made_page
from websim.core.filters import Filters
from websim.core.settings import Scoring
from websim.indexer.store import merging, writer
from websim.indexer.store.check import check
from websim.indexer.store.store import Store

pages = st.builds(made_page, st.integers(0, 15), at=st.integers(0, 2), seed=st.integers(0, 200))
filters = st.sampled_from([Filters(), Filters(at=1), Filters(since=1), Filters(per_site=1)])
powers = st.sampled_from([(1, 1), (1, 0), (0, 1), (2, 3)])


class IndexAndModel(RuleBasedStateMachine):
    @initialize(shards=st.sampled_from([1, 2]), worn=st.sampled_from([0.2, 0.9]))
    def create(self, shards, worn):
        self.folder = Path(tempfile.mkdtemp())
        self.model = {}
        self.coefficients = Scoring().coefficients
        # Low enough for a few pages to be sealed, and high enough for tombstones to stay.
        self.patches = [
            mock.patch.object(writer, "LONGEST_TAIL", 4),
            mock.patch.object(merging, "MOST_AMENDED", worn),
        ]
        for patch in self.patches:
            patch.start()
        self.open(shards)

    def open(self, shards=None):
        self.store = Store.open(self.folder, create=True, shards=shards)
        self.writer = writer.Writer(self.store).__enter__()

    @rule(batch=st.lists(pages, min_size=1, max_size=8))
    def add(self, batch):
        self.writer.add(batch)
        for page in batch:
            while (held := self.model.get(page.info.id)) and held.info.digest != page.info.digest:
                page = replace(page, info=replace(page.info, captured_at=page.info.captured_at + 1))
            self.model[page.info.id] = page

    @precondition(lambda self: self.model)
    @rule(data=st.data(), by=st.sampled_from(["id", "url"]))
    def remove(self, data, by):
        ref = getattr(self.draw_page(data).info, by)
        self.writer.remove([ref])
        self.drop(ref)

    @rule(interrupted=st.booleans())
    def reopen(self, interrupted):
        self.writer.__exit__(KeyboardInterrupt if interrupted else None)
        self.store.close()
        self.open()

    @rule(navigation=st.sampled_from([0, 1]))
    def change_the_content_classes(self, navigation):
        self.coefficients = (5, 2, 1, navigation, 0, 0)
        self.writer.configure(scoring=Scoring(coefficients=self.coefficients))

    @precondition(lambda self: self.model)
    @rule(data=st.data(), filters=filters, powers=powers, exact=st.booleans())
    def query(self, data, filters, powers, exact):
        reference = Reference(self.model.values(), Scoring(m_and_n(*powers), self.coefficients))
        reference.assert_agrees(self.store, self.draw_page(data), 5, filters, exact)

    @invariant()
    def holds_the_models_pages_and_is_sound(self):
        assert set(self.store.reader().infos(all_captures=True)) == {
            p.info for p in self.model.values()
        }
        assert self.store.reader().page_count == len(
            {page.info.url for page in self.model.values()}
        )
        assert check(self.store.reader()) == []

    def draw_page(self, data):
        return self.model[data.draw(st.sampled_from(sorted(self.model)))]

    def drop(self, ref):
        self.model = {key: p for key, p in self.model.items() if ref not in (key, p.info.url)}

    def teardown(self):
        if hasattr(self, "writer"):
            self.writer.__exit__(KeyboardInterrupt)
            self.store.close()
            shutil.rmtree(self.folder)
            for patch in self.patches:
                patch.stop()


TestIndexAndModel = IndexAndModel.TestCase
TestIndexAndModel.settings = settings(
    max_examples=20,
    stateful_step_count=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
