"""Which M and N a query page gets: those asked for, those of its kind, or one factor alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from websim.core.page import Page, PageInfo, is_screenshot
from websim.core.settings import Powers, Scoring
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import PICTURE_WEIGHTS
from websim.search.engine.arguments import ScoringArguments
from websim.search.engine.presets import AUTO, POWERS_BY_KIND
from websim.search.engine.query import Options

_DEFAULT = Scoring().powers
_CHOICES = ("text_power", "vis_power", "preset")
_FOR_CARDS = {"text": 0.05, "vis": 1.0}


@dataclass(frozen=True)
class Weighing:
    store: Store
    options: Options
    given: ScoringArguments
    by_kind: Mapping[str, tuple[float, float]]  # empty unless the preset is `auto`

    @classmethod
    def of(cls, store: Store, options: Options, given: ScoringArguments) -> Self:
        auto = given.get("preset") == AUTO
        return cls(
            store, options, given, POWERS_BY_KIND | store.settings.powers_by_kind if auto else {}
        )

    def for_page(self, page: PageInfo | Page) -> Options:
        """The same object as `options`, unless this page needs other powers."""
        assert self.options.scoring
        if is_screenshot(page):
            by_pixels = replace(self.options.scoring.by(vis=1.0), look_weights=PICTURE_WEIGHTS)
            return replace(self.options, scoring=by_pixels)
        info = page.info if isinstance(page, Page) else page
        is_plain = "unstyled" in info.flags and self._may_drop_look()
        if not (self.by_kind or is_plain):
            return self.options
        powers, kind = dict(self.options.scoring.powers), self._kind(page)
        if kind in self.by_kind:
            for name, power in zip(("text", "vis"), self.by_kind[kind], strict=True):
                if self.given.get(f"{name}_power") is None:
                    powers[name] = power
        elif is_plain and powers.get("text") and self._has_words(page):
            powers["vis"] = 0.0
        if not any(powers.values()) or Powers(**powers) == self.options.scoring.powers:
            return self.options
        return replace(self.options, scoring=self.options.scoring.by(**powers))

    def for_part(self, has_fields: bool) -> Options:
        """Forms of one type share their words. Cards of one list share little but their look."""
        assert self.options.scoring
        scoring = self.options.scoring
        if not has_fields and all(self.given.get(name) is None for name in _CHOICES):
            scoring = scoring.by(**dict(scoring.powers) | _FOR_CARDS)
        return replace(self.options, scoring=scoring, parts=True)

    def _may_drop_look(self) -> bool:
        """Only if nobody chose N. An index of format 1 keeps its scores."""
        return bool(
            self.given.get("vis_power") is None
            and self.given.get("preset") in (None, AUTO)
            and self.store.settings.scoring.powers["vis"] == _DEFAULT["vis"]
            and self.store.catalog.edition()
        )

    def _kind(self, page: PageInfo | Page) -> str:
        if not self.by_kind:
            return ""
        return (page.derived if isinstance(page, Page) else self.store.derived(page.id)).kind

    def _has_words(self, page: PageInfo | Page) -> bool:
        if isinstance(page, Page):
            return bool(len(page.derived.counts.terms))
        with self.store.reading() as readers:
            reader, serial = self.store.locate(readers, page.id)
            return bool(len(reader.features(serial).terms))
