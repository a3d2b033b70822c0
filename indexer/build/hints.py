"""Sends a site's templates along with its captures, so that most are derived only once."""

from collections import Counter, OrderedDict
from dataclasses import replace

from websim.core.capture import Capture
from websim.core.packing import serialize
from websim.core.page import Page, group_of
from websim.indexer.build.batch import Batch
from websim.indexer.build.settling import SAMPLE_PAGES, template_of
from websim.indexer.store.store import Store

_MOST_SITES, _MOST_TEMPLATES = 4096, 6  # remembered, and of one site


class Hints:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._templates: OrderedDict[str, dict[int, bytes]] = OrderedDict()
        self._untaught: Counter[int] = Counter()  # pages that came back without their template

    def given(self, capture: Capture) -> Capture:
        known = self._templates.get(capture.site)
        return replace(capture, templates=tuple(known.values())) if known else capture

    def take(self, capture: Capture, page: Page, batch: Batch) -> None:
        """A new group is settled as soon as it has enough pages to learn from."""
        group = group_of(page.info.site, page.derived.design)
        if not page.derived.design or group in self._templates.get(capture.site, ()):
            return
        if len(self._untaught) > _MOST_SITES * _MOST_TEMPLATES:
            self._untaught.clear()
        self._untaught[group] += 1
        if self._untaught[group] == SAMPLE_PAGES:
            batch.settle([group])
        if (template := template_of(self._store.reader(), group)).digest:
            known = self._templates.pop(capture.site, {}) | {group: serialize(template)}
            self._templates[capture.site] = dict(list(known.items())[-_MOST_TEMPLATES:])
            if len(self._templates) > _MOST_SITES:
                self._templates.popitem(last=False)
