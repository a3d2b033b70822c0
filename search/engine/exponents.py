"""Which M and N a query page gets: those asked for, those of its kind, or one factor alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from websim.core.page import Listing, Page, PageInfo, is_wordless
from websim.core.settings import Scoring
from websim.indexer.store.reader import Reader
from websim.indexer.store.shard import Shard
from websim.search.engine.arguments import options_from
from websim.search.engine.presets import AUTO, POWERS_BY_KIND
from websim.search.engine.query import Options, Workers

_DEFAULT = Scoring().powers
_CHOICES = ("text_power", "vis_power", "preset")
_FOR_CARDS = {"text": 0.05, "vis": 1.0}


class Exponents:
    """`options` and `scoring` are those that a call asked for."""

    def __init__(
        self, reader: Reader, given: Mapping[str, Any], workers: Workers | None = None
    ) -> None:
        self._reader, self._given = reader, given
        self.options = options_from(reader.settings, given, workers)
        self.scoring = self.options.scoring or reader.settings.scoring

    def for_page(self, page: PageInfo | Listing | Page) -> Options:
        """The same object as `options`, unless this page needs other powers."""
        if is_wordless(page):
            return replace(self.options, scoring=self.scoring.by(vis=1.0))
        info = page.info if isinstance(page, Page) else page
        is_auto = self._given.get("preset") == AUTO
        is_plain = "unstyled" in info.flags and self._may_drop_look()
        if not (is_auto or is_plain):
            return self.options
        if isinstance(page, Page):
            kind, terms = page.derived.kind, page.derived.counts.terms
        else:
            features = Shard.features(*self._reader.place_of(page))
            kind, terms = features.kind, features.terms
        powers = dict(self.scoring.powers)
        by_kind = POWERS_BY_KIND | self._reader.settings.powers_by_kind
        if is_auto and kind in by_kind:
            for name, power in zip(("text", "vis"), by_kind[kind], strict=True):
                if self._given.get(f"{name}_power") is None:
                    powers[name] = power
        elif is_plain and powers.get("text") and len(terms):
            powers["vis"] = 0.0
        if not any(powers.values()) or (scoring := self.scoring.by(**powers)) == self.scoring:
            return self.options
        return replace(self.options, scoring=scoring)

    def for_pair(self, a: Page, b: Page) -> Scoring:
        """The page of which less is known decides, so that their order does not."""
        page = max(a, b, key=is_wordless)
        if is_wordless(page) or self._given.get("preset") == AUTO:
            return self.for_page(page).scoring or self.scoring
        return self.scoring

    def for_part(self, has_fields: bool) -> Options:
        """Forms of one type share their words. Cards of one list share little but their look."""
        scoring = self.scoring
        if not has_fields and all(self._given.get(name) is None for name in _CHOICES):
            scoring = scoring.by(**scoring.powers | _FOR_CARDS)
        return replace(self.options, scoring=scoring, parts=True)

    def _may_drop_look(self) -> bool:
        """Only if nobody chose N."""
        return (
            self._given.get("vis_power") is None
            and self._given.get("preset") in (None, AUTO)
            and self._reader.settings.scoring.powers["vis"] == _DEFAULT["vis"]
        )
