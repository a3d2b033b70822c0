"""Queries on an open index."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import xxhash

from websim.core.errors import StoreError
from websim.core.page import TermCounts
from websim.core.settings import Scoring
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import ShardReader
from websim.indexer.store.store import Readers, Store
from websim.search import comparison
from websim.search.query import Options, Query, Result
from websim.search.scoring import QueryVectors
from websim.search.shards import Answer, Ask, ShardQuestion, joined
from websim.search.view import View

if TYPE_CHECKING:
    from websim.search.vectors import Vectors

_KEPT_VIEWS = 3


@dataclass(frozen=True)
class Moment:
    """The index at one commit of each shard, under one Scoring."""

    view: View
    readers: Readers
    scoring: Scoring

    @property
    def name(self) -> str:
        return xxhash.xxh3_64_hexdigest(b"".join(self.view.snapshot.manifests))

    def vectors(self, query: Query) -> QueryVectors:
        return QueryVectors.of(query, self.scoring, self.view.snapshot.statistics)

    def search(self, query: Query, options: Options, shard: int | None = None) -> Result:
        vectors = self.vectors(query)
        return self.view.result(vectors, self.view.rank(vectors, options, shard), self.readers)


class Searcher:
    """Thread-safe. A string as a query is the id or URL of an indexed page.

    With `ask`, searches go to the workers that hold the shards.
    """

    def __init__(self, store: Store, ask: Ask | None = None) -> None:
        self.store = store
        self.ask = ask
        self._views: OrderedDict[Basis, View] = OrderedDict()
        self._lock = threading.Lock()

    def search(self, query: Query | str, options: Options | None = None) -> Result:
        return self.search_many([query], options)[0]

    def search_many(
        self, queries: Sequence[Query | str], options: Options | None = None
    ) -> list[Result]:
        """All see the same snapshot."""
        options = options or Options()
        with self.moment(options.scoring) as moment:
            resolved = tuple(
                query
                if isinstance(query, Query)
                else stored_query(*self.store.locate(moment.readers, query, options.filters.at))
                for query in queries
            )
            results = self.ask and self._from_workers(self.ask, moment, resolved, options)
            return results or [moment.search(query, options) for query in resolved]

    def answer(self, question: ShardQuestion) -> Answer:
        with self.moment(question.options.scoring) as moment:
            if moment.name != question.snapshot:
                return None
            return [moment.search(q, question.options, question.shard) for q in question.queries]

    def compare(
        self, a: Query | str, b: Query | str, scoring: Scoring | None = None
    ) -> comparison.Comparison:
        with self.moment(scoring) as moment:
            pair = self._spelled(a, moment), self._spelled(b, moment)
            return comparison.compare(*pair, moment.scoring, moment.view.snapshot.statistics)

    def top_terms(
        self, query: Query | str, count: int = 20, scoring: Scoring | None = None
    ) -> list[tuple[str, float]]:
        with self.moment(scoring) as moment:
            statistics = moment.view.snapshot.statistics
            page = self._spelled(query, moment)
            return comparison.top_terms(page, count, moment.scoring, statistics)

    def vectors(self, scoring: Scoring | None = None) -> "Vectors":
        from websim.search.vectors import latest_vectors  # SciPy is slow to import

        with self.moment(scoring) as moment:
            return latest_vectors(moment.view, moment.readers)

    @contextlib.contextmanager
    def moment(self, scoring: Scoring | None = None) -> Iterator[Moment]:
        scoring = scoring or self.store.settings.scoring
        basis = Basis.of(scoring)
        with self.store.searching(basis) as (snapshot, readers):
            with self._lock:
                view = self._views.pop(basis, None)
                if view is None or view.snapshot is not snapshot:
                    view = View(snapshot, basis)
                self._views[basis] = view
                if len(self._views) > _KEPT_VIEWS:
                    self._views.popitem(last=False)
            yield Moment(view, readers, scoring)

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
    return Query(counts, features.look, reader.info(serial).url)
