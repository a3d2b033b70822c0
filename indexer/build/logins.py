"""Part of the upgrade to format 3: earlier ones kept the passwords in URLs."""

import logging
import re
import shutil
from dataclasses import replace

from websim.core.boxes import BoxModel, Inputs
from websim.core.logins import url_without_login, without_logins
from websim.core.packing import pack, unpack
from websim.core.page import Page, Rendering
from websim.indexer import links
from websim.indexer.store import folder
from websim.indexer.store.catalog import CACHE_NOTES
from websim.indexer.store.shard import ShardReader
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

log = logging.getLogger("websim")

_ID = re.compile(r"\b[0-9a-f]{20}\b")
_FOUND = "upgrade/logins"  # a note: the files may hold erased logins in their free pages


def erase_logins(store: Store, writer: Writer) -> None:
    """It can be cut short at any point, and run again."""
    shutil.rmtree(store.path / folder.RECORD_INDEXES, ignore_errors=True)
    pages = store.scan(ShardReader.page, all_captures=True)
    ids = {page.info.id: clean.info.id for page in pages if (clean := _cleaned(page))}
    aliases = {a: b for a, b in store.catalog.aliases() if _has_login(a, b)}
    problems = [p for p, stored in store.catalog.stored_problems() if _has_login(stored.decode())]
    notes = _cleaned_notes(store, ids)
    pattern = store.settings.replay_url or ""
    if ids or aliases or problems or notes or _has_login(pattern):
        log.warning("erasing the passwords that %s holds in URLs", store.path)
        store.notes.put(_FOUND, b"")
    for key, value in notes.items():
        store.notes.put(key, value)
    writer.add(filter(None, (_cleaned(store.page(old)) for old in ids)))
    writer.remove(old for old, new in ids.items() if old != new)
    writer.alias({a: url_without_login(b) for a, b in aliases.items()})
    store.catalog.drop_aliases(filter(_has_login, aliases))
    cleaned = [replace(problem, url=without_logins(problem.url)) for problem in problems]
    store.catalog.change_problems(add=cleaned, drop=problems)
    writer.configure(replace(store.settings, replay_url=without_logins(pattern) or None))
    if store.notes.get(_FOUND) is not None:
        writer.compact()
        store.notes.delete(_FOUND)


def _has_login(*texts: str) -> bool:
    return any(without_logins(text) != text for text in texts)


def _cleaned(page: Page) -> Page | None:
    """None if it holds no login."""
    info, rendering = page.info, page.rendering
    model = unpack(BoxModel, rendering.box_model)
    urls = (info.url, model.canonical, *rendering.links, *model.missing.url, *model.inputs.url)
    labels = (value for _, value in info.meta)
    if not (_has_login(info.source, *labels) or any(url_without_login(u) != u for u in urls)):
        return None
    url, canonical = url_without_login(info.url), url_without_login(model.canonical)
    meta = tuple((key, without_logins(value)) for key, value in info.meta)
    targets = tuple(dict.fromkeys(map(url_without_login, rendering.links)))
    missing = replace(model.missing, url=list(map(url_without_login, model.missing.url)))
    model = replace(model, canonical=canonical, missing=missing, inputs=Inputs())
    return Page(
        replace(info, url=url, source=without_logins(info.source), meta=meta),
        Rendering(pack(model), rendering.screenshot, targets),
        replace(page.derived, canonical=canonical, links=links.links_of(url, canonical, targets)),
    )


def _cleaned_notes(store: Store, ids: dict[str, str]) -> dict[str, bytes]:
    """Rounds and marks name pages by URL and by id, and an id follows from its URL."""
    changed = {}
    for key, stored in store.notes.items():
        text = "" if key.startswith(CACHE_NOTES) else stored.decode("latin-1")
        clean = _ID.sub(lambda found: ids.get(found[0], found[0]), without_logins(text))
        if clean != text:
            changed[key] = clean.encode("latin-1")
    return changed
