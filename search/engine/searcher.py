"""Queries on an open index."""

import contextlib
import copy
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import xxhash

from websim.core.errors import StoreError
from websim.core.page import PageInfo, TermCounts
from websim.core.settings import Scoring
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import ShardReader
from websim.indexer.store.snapshot import NO_PAGES
from websim.indexer.store.store import Readers, Store
from websim.indexer.vectors.traits import LATEST
from websim.search.engine.factors.factor import Chosen, Evidence
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM
from websim.search.engine.query import Filters, Options, Query, Result
from websim.search.engine.scoring import Scorers, score
from websim.search.engine.shards import Answer, Ask, ShardQuestion, joined
from websim.search.engine.view import View

_KEPT_VIEWS = 3
_SHOWN_SHARES = 12


@dataclass(frozen=True)
class Compared:
    score: float
    evidence: dict[str, Evidence]  # by factor, for those that both sides have

    def sim(self, factor: str) -> float | None:
        return self.evidence[factor].similarity if factor in self.evidence else None

    def shares(self, factor: str) -> dict[str, float]:
        """The largest of them. There is one for every trait of the look, and for a few words."""
        shares = self.evidence[factor].shares if factor in self.evidence else {}
        return dict(islice(shares.items(), None if factor == "vis" else _SHOWN_SHARES))


@dataclass(frozen=True)
class Moment:
    """The index at one commit of each shard, under one Scoring."""

    view: View
    readers: Readers
    scoring: Scoring

    @classmethod
    def without_index(cls, scoring: Scoring) -> Self:
        """It has no term statistics, so MIDF is 1."""
        return cls(View(NO_PAGES, Basis.of(scoring, LATEST)), {}, scoring)

    @property
    def name(self) -> str:
        return xxhash.xxh3_64_hexdigest(b"".join(self.view.snapshot.manifests))

    def scorers(self, query: Query) -> Scorers:
        return Scorers.of(query, self.view.factors(self.scoring.powers), self.scoring.powers)

    def search(self, query: Query, options: Options, shard: int | None = None) -> Result:
        ranks = self.view.rank(query, self.scoring.powers, options, shard)
        return self.view.result(ranks, self.readers)

    def compare(self, a: Query, b: Query) -> Compared:
        """The score is the one that a search gives."""
        with self.scorers(a) as scorers:
            found = {name: scorer.evidence(b) for name, scorer in scorers.by_factor.items()}
        evidence = {name: each for name, each in found.items() if each}
        sims = {name: each.similarity for name, each in evidence.items()}
        if a.look is not None and b.look is None:
            sims["vis"] = float(np.float32(NEUTRAL_VIS_SIM))
        return Compared(float(score(sims, scorers.powers)), evidence)

    def chosen(self, filters: Filters) -> Chosen:
        """The rows that pass the filters, in the order of the shards."""
        masks = {segment: mask for segment, mask, _ in self.view.admitted(filters)}
        return [(s, np.flatnonzero(masks[s])) for s in self.view.snapshot.segments if s in masks]

    def infos(self, chosen: Chosen) -> list[PageInfo]:
        return [
            self.readers[segment.shard].info(serial)
            for segment, rows in chosen
            for serial in segment.rows.serial[rows].tolist()
        ]


class Searcher:
    """Thread-safe. A string as a query is the id or URL of an indexed page.

    With `ask`, searches go to the workers that hold the shards.
    """

    def __init__(self, store: Store, ask: Ask | None = None) -> None:
        self.store = store
        self.ask = ask
        self._views: OrderedDict[Basis, View] = OrderedDict()
        self._moments: dict[tuple[Scoring | None, bool], Moment] = {}
        self._lock = threading.Lock()

    def on(self, store: Store) -> "Searcher":
        """With the same caches, for one state of the index."""
        searcher = copy.copy(self)
        searcher.store, searcher._moments = store, {}
        return searcher

    def search(self, query: Query | str, options: Options | None = None) -> Result:
        return self.search_many([query], options)[0]

    def search_many(
        self, queries: Sequence[Query | str], options: Options | None = None
    ) -> list[Result]:
        """All see the same snapshot."""
        options = options or Options()
        with self.moment(options.scoring, options.parts) as moment:
            resolved = tuple(
                query
                if isinstance(query, Query)
                else stored_query(*self.store.locate(moment.readers, query, options.filters.at))
                for query in queries
            )
            results = self.ask and self._from_workers(self.ask, moment, resolved, options)
            return results or [moment.search(query, options) for query in resolved]

    def answer(self, question: ShardQuestion) -> Answer:
        with self.moment(question.options.scoring, question.options.parts) as moment:
            if moment.name != question.snapshot:
                return None
            return [moment.search(q, question.options, question.shard) for q in question.queries]

    def compare(self, a: Query | str, b: Query | str, scoring: Scoring | None = None) -> Compared:
        with self.moment(scoring) as moment:
            return moment.compare(self._spelled(a, moment), self._spelled(b, moment))

    def moment(
        self, scoring: Scoring | None = None, parts: bool = False
    ) -> contextlib.AbstractContextManager[Moment]:
        """With `parts`, its rows are the parts of the pages."""
        known = self._moments.get((scoring, parts))
        return contextlib.nullcontext(known) if known else self._new_moment(scoring, parts)

    @contextlib.contextmanager
    def _new_moment(self, scoring: Scoring | None, parts: bool) -> Iterator[Moment]:
        with self.store.frozen(searching=True, parts=parts) as store:
            asked, scoring = scoring, scoring or store.settings.scoring
            basis = store.basis(scoring).for_parts() if parts else store.basis(scoring)
            with store.searching(scoring, parts) as (snapshot, readers):
                with self._lock:
                    view = self._views.pop(basis, None)
                    if view is None or view.snapshot is not snapshot:
                        view = View(snapshot, basis)
                    self._views[basis] = view
                    if len(self._views) > _KEPT_VIEWS:
                        self._views.popitem(last=False)
                moment = Moment(view, readers, scoring)
                if store is self.store:  # it was frozen already, and so stays as it is
                    self._moments[asked, parts] = moment
                yield moment

    def _from_workers(
        self, ask: Ask, moment: Moment, queries: tuple[Query, ...], options: Options
    ) -> list[Result] | None:
        """None if a commit came between, since scores from two snapshots must not mix."""
        path, fixed = str(self.store.path.resolve()), replace(options, scoring=moment.scoring)
        answers = ask(
            [ShardQuestion(path, shard, queries, fixed, moment.name) for shard in moment.readers]
        )
        if len(answers) != self.store.shard_count:
            raise StoreError(
                f"{len(answers)} of the {self.store.shard_count} shards of {path} answered; "
                "check the workers"
            )
        current = [answer for answer in answers if answer is not None]
        if len(current) < len(answers):
            return None
        return [joined(results, options) for results in zip(*current, strict=True)]

    def _spelled(self, query: Query | str, moment: Moment) -> Query:
        if isinstance(query, Query):
            return query
        reader, serial = self.store.locate(moment.readers, query)
        return Query.of(reader.derived(serial), reader.info(serial).url)


def stored_query(reader: ShardReader, serial: int) -> Query:
    """Without the words, which only evidence needs."""
    features = reader.features(serial)
    counts = TermCounts(features.terms, features.counts, [])
    look = features.look if features.look.any() else None
    return Query(counts, look, reader.info(serial).url, features.links, features.meaning)
