"""Sends likely templates along with the captures, so that most pages are derived only once."""

from collections import Counter, OrderedDict
from dataclasses import replace

from websim.core.capture import Capture
from websim.core.packing import serialize
from websim.core.page import Page, group_of
from websim.indexer.build.batch import Batch
from websim.indexer.build.settling import SAMPLE_PAGES, template_of
from websim.indexer.derive import stored_blocks
from websim.indexer.store.store import Store

_MOST_SITES, _MOST_DESIGNS = 4096, 6  # remembered, and of one site


class Hints:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._templates: OrderedDict[str, dict[int, bytes]] = OrderedDict()
        self._unjudged: Counter[int] = Counter()  # each group's pages that no template fitted

    def given(self, capture: Capture) -> Capture:
        known = self._templates.get(_origin(capture))
        return replace(capture, templates=tuple(known.values())) if known else capture

    def take(self, capture: Capture, page: Page, batch: Batch) -> None:
        """A new group is settled as soon as it has enough pages to learn from."""
        design, is_new = page.derived.design, page.derived.judged_by is not None
        if not (design and is_new) or stored_blocks(page.derived).regions.any():
            return
        if len(self._unjudged) > _MOST_SITES * _MOST_DESIGNS:
            self._unjudged.clear()
        self._unjudged[group := group_of(page.info.site, design)] += 1
        if self._unjudged[group] == SAMPLE_PAGES:
            batch.settle([group])
        if (template := template_of(self._store.reader(), page.info.site, design)).digest:
            known = self._templates.pop(_origin(capture), {}) | {design: serialize(template)}
            self._templates[_origin(capture)] = dict(list(known.items())[-_MOST_DESIGNS:])
            if len(self._templates) > _MOST_SITES:
                self._templates.popitem(last=False)


def _origin(capture: Capture) -> str:
    """Each top folder of a saved site counts as a site, and most share a template."""
    return capture.folder or capture.site
