"""The paper's formulas in plain Python, to hold the engine against."""

import math
from collections import Counter

import numpy as np
import pytest

from websim.core.filters import Filters
from websim.core.settings import Powers, Scoring
from websim.indexer.vectors.traits import LATEST
from websim.search.engine.query import Options
from websim.search.engine.search import search


class Reference:
    def __init__(self, pages, scoring=None):
        self.pages = list(pages)
        self.scoring = scoring or Scoring()
        self.latest = _latest(self.pages)
        self.holders = Counter(term for page in self.latest for term in self.mtf(page.derived))
        self.vectors = {page.info.id: self.both_vectors(page.derived) for page in self.pages}

    def mtf(self, derived):
        weighted = {
            term: sum(v * count for v, count in zip(self.scoring.coefficients, row, strict=True))
            for term, row in zip(derived.counts.words, derived.counts.counts.tolist(), strict=True)
        }
        return {term: value for term, value in weighted.items() if value > 0}

    def both_vectors(self, derived):
        n = max(len(self.latest), 1)
        text = {
            term: value * (1 + math.log(n / max(self.holders[term], 1)))
            for term, value in self.mtf(derived).items()
        }
        length = math.hypot(*text.values())
        weights = self.scoring.look_weights or LATEST.weights
        visual = derived.look.astype(float) * np.repeat(np.sqrt(weights), LATEST.sizes)
        return {t: w / length for t, w in text.items()}, visual / (np.linalg.norm(visual) or 1)

    def scores(self, query, filters):
        """(score, text_sim, vis_sim, info) of every page that can be a hit, best first."""
        text, visual = self.both_vectors(query.derived)
        rows = []
        for page in self.admitted(filters):
            other_text, other_visual = self.vectors[page.info.id]
            text_sim = sum(weight * other_text.get(term, 0) for term, weight in text.items())
            vis_sim = float(visual @ other_visual) if page.derived.look.any() else None
            counted = 0.3 if vis_sim is None else vis_sim
            if not query.derived.look.any():
                vis_sim, counted = None, 1.0
            score = text_sim ** self.scoring.powers["text"] * counted ** self.scoring.powers["vis"]
            if score > 0 and page.info.url != query.info.url:
                rows.append((score, text_sim, vis_sim, page.info))
        return sorted(rows, key=lambda row: (-row[0], row[3].id))

    def admitted(self, filters):
        if "at" in filters:
            pages = _latest(p for p in self.pages if p.info.captured_at <= filters["at"])
        else:
            pages = self.pages if filters.keys() & {"since", "until"} else self.latest
        for page in pages:
            info, flags, share = page.info, set(page.flags), page.derived.image_share
            if (
                filters.get("since", -math.inf)
                <= info.captured_at
                <= filters.get("until", math.inf)
                and info.site in filters.get("site", [info.site])
                and info.site not in filters.get("exclude_site", ())
                and flags.issuperset(filters.get("flag", ()))
                and flags.isdisjoint(filters.get("exclude_flag", ()))
                and filters.get("min_image_share", 0) <= share <= filters.get("max_image_share", 1)
            ):
                yield page

    def assert_agrees(self, store, query, k=10, filters=None, exact=False, min_score=0.0):
        """`filters` may hold the caps too."""
        filters = Filters(filters or {})
        caps = {name: filters.pop(name, None) for name in ("per_site", "per_url")}
        options = Options(k, self.scoring, filters, exact, min_score=min_score, **caps)
        with store.reader() as reader:
            matches = search(reader, query.info.id, options).hits
        rows = self.scores(query, filters)
        wanted, taken = [], Counter()
        for score, _, _, info in rows:
            if (
                taken[info.site] < (options.per_site or math.inf)
                and taken[info.url] < (options.per_url or math.inf)
                and score >= min_score
            ):
                taken.update([info.site, info.url])
                wanted.append(score)
        assert [match.score for match in matches] == pytest.approx(wanted[:k], abs=1e-5)
        by_info = {row[3].id: row[:3] for row in rows}
        assert len({match.info for match in matches}) == len(matches)
        for match in matches:
            found = (match.score, match.sims.get("text"), match.sims.get("vis"))
            assert found == pytest.approx(by_info[match.info.id], abs=1e-5)


def _latest(pages):
    by_time = sorted(pages, key=lambda page: page.info.captured_at)
    return list({page.info.url: page for page in by_time}.values())


def m_and_n(m, n):
    return Powers(text=m, vis=n)
