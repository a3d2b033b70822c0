"""Formats 1 and 2 kept the names and passwords in URLs. The migration leaves them behind."""

import logging
import re
from dataclasses import replace

from websim.core.boxes import BoxModel, Inputs
from websim.core.identity import page_id
from websim.core.logins import url_without_login, without_logins
from websim.core.packing import pack, unpack
from websim.core.page import Page
from websim.indexer import links
from websim.indexer.store.catalog import CACHE_NOTES, Catalog
from websim.indexer.store.store import Store
from websim.migrations.old_index import OldIndex, decode_info

log = logging.getLogger("websim")

_ID = re.compile(r"\b[0-9a-f]{20}\b")


def cleaned(page: Page) -> Page:
    info, rendering = page.info, page.rendering
    model = unpack(BoxModel, rendering.box_model)
    urls = (info.url, model.canonical, *rendering.links, *model.missing.url, *model.inputs.url)
    texts = (info.source, *(value for _, value in info.meta))
    if all(without_logins(t) == t for t in texts) and all(url_without_login(u) == u for u in urls):
        return page
    url, canonical = url_without_login(info.url), url_without_login(model.canonical)
    log.warning("erasing a password that was stored with %s", url)
    meta = tuple((key, without_logins(value)) for key, value in info.meta)
    targets = tuple(dict.fromkeys(map(url_without_login, rendering.links)))
    missing = replace(model.missing, url=list(map(url_without_login, model.missing.url)))
    model = replace(model, canonical=canonical, missing=missing, inputs=Inputs())
    return Page(
        replace(info, url=url, source=without_logins(info.source), meta=meta),
        replace(rendering, box_model=pack(model), links=targets),
        replace(page.derived, canonical=canonical, links=links.links_of(url, canonical, targets)),
    )


def copy_catalog(old: OldIndex, store: Store) -> None:
    """Rounds and marks name pages by URL and by id, and an id follows from its URL."""
    ids = {
        info.id: page_id(url, info.captured_at)
        for info in (decode_info(page.info) for page in old.pages() if page.info)
        if (url := url_without_login(info.url)) != info.url
    }

    def note(stored: bytes) -> bytes:
        text = without_logins(stored.decode("latin-1"))
        return _ID.sub(lambda found: ids.get(found[0], found[0]), text).encode("latin-1")

    def copy(catalog: Catalog) -> None:
        catalog.add_aliases({a: url_without_login(b) for a, b in old.catalog.aliases().items()})
        catalog.add_problems(replace(p, url=without_logins(p.url)) for p in old.catalog.problems())
        notes = old.catalog.notes().items()
        catalog.put_notes({k: note(value) for k, value in notes if not k.startswith(CACHE_NOTES)})

    store.write_catalog(copy)
