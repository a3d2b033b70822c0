"""Learns the templates of the groups that have changed, and derives again what they correct.

Afterwards each page is as its group's template has it, whichever template it was derived with.
"""

import contextlib
import functools
import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import xxhash

from websim.core.boxes import BoxModel
from websim.core.capture import first_line
from websim.core.errors import StoreError
from websim.core.packing import pack, unpack
from websim.core.page import Page, group_of
from websim.indexer.derive import Recipe, analyse, derive_with, is_judged_alike
from websim.indexer.meaning import encoded_again
from websim.indexer.store import groups
from websim.indexer.store.reader import Reader
from websim.indexer.store.shard import Shard
from websim.indexer.store.writer import Writer
from websim.indexer.templates.learning import learn
from websim.indexer.templates.sample import FEWEST_PAGES
from websim.indexer.templates.template import NO_TEMPLATE, Template

log = logging.getLogger("websim")

SAMPLE_PAGES = 24
_PAGES_AT_ONCE, _GROUPS_AT_ONCE = 512, 256


@dataclass(frozen=True)
class _Learnt:
    sample: str = ""  # a digest of the pages that it was learnt from, and of the code
    template: Template = NO_TEMPLATE


def template_of(reader: Reader, site: str, design: int) -> Template:
    return _learnt(reader, group_of(site, design)).template


def _learnt(reader: Reader, group: int) -> _Learnt:
    with contextlib.suppress(StoreError):  # a damaged one is learnt again with the next page
        if stored := reader.catalog.template(group) if reader.shards else None:
            return _unpacked(stored)
    return _Learnt()


@functools.lru_cache(maxsize=256)
def _unpacked(stored: bytes) -> _Learnt:
    return unpack(_Learnt, stored)


def settle(writer: Writer, recipe: Recipe, chosen: Iterable[int] | None = None) -> None:
    """Of the chosen groups, or all that wait. If it is cut short, the next call does the rest."""
    with writer.store.reader() as reader:
        if reader.model not in (None, recipe.versions.model):
            return  # the index needs a rebuild, which settles it
        if chosen is None:
            chosen = set[int]().union(*(groups.unsettled_groups(s.txn) for s in reader.shards))
    waiting = iter(sorted(chosen))
    while some := list(itertools.islice(waiting, _GROUPS_AT_ONCE)):
        _settle(writer, recipe, some)


def _settle(writer: Writer, recipe: Recipe, some: list[int]) -> None:
    store = writer.store
    changed: dict[int, bytes | None] = {}
    doubtful: list[tuple[Template, int, int]] = []  # with the shard's and the page's numbers
    with store.reader() as reader:
        for group in some:
            old = _learnt(reader, group)
            new = old
            with _going_on("a site keeps its earlier template"):
                new = _learn(reader, recipe, group, old)
            if new.sample != old.sample:
                changed[group] = pack(new) if new.sample else None
            for number, shard in enumerate(reader.shards):
                serials = _doubtful(shard, group, old.template.digest, new.template.digest)
                doubtful += [(new.template, number, serial) for serial in serials]
    for start in range(0, len(doubtful), _PAGES_AT_ONCE):
        with store.reader() as reader:
            pages = _corrected(reader, recipe, doubtful[start : start + _PAGES_AT_ONCE])
        writer.add(pages)
        if start:
            log.info("applying templates: %s of %s pages", f"{start:,}", f"{len(doubtful):,}")
    if changed:
        store.write_catalog(lambda catalog: catalog.put_templates(changed))
    for database in store.databases().shards:
        database.write(functools.partial(groups.mark_settled, groups=some))


def _learn(reader: Reader, recipe: Recipe, group: int, old: _Learnt) -> _Learnt:
    sample = list(itertools.islice(reader.sample(group), SAMPLE_PAGES))
    if len(sample) < FEWEST_PAGES or recipe.own_classifier:
        return _Learnt()
    infos = [shard.info(serial) for shard, serial in sample]
    digest = xxhash.xxh3_64_hexdigest(
        repr((recipe.versions.model, [(info.id, info.digest) for info in infos])).encode()
    )
    if digest == old.sample:
        return old
    analyses = [analyse(unpack(BoxModel, shard.box_model(n)), recipe) for shard, n in sample]
    design = Shard.derived(*sample[0]).design
    return _Learnt(digest, learn(design, [(each.layout, each.classes) for each in analyses]))


def _doubtful(shard: Shard, group: int, old: int, new: int) -> list[int]:
    """The pages that another template than the new one has judged."""
    judged_by = groups.unsettled(shard.txn, group)
    if old != new:
        judged_by = {m.serial: old for m in groups.members(shard.txn, group)} | judged_by
    return sorted(s for s, digest in judged_by.items() if digest != new and shard.has(s))


def _corrected(
    reader: Reader, recipe: Recipe, doubtful: list[tuple[Template, int, int]]
) -> list[Page]:
    """Those of the pages that their templates change."""
    pages, earlier = [], []
    for template, number, serial in doubtful:
        shard = reader.shards[number]
        with _going_on("a page stays as it was derived"):
            if not is_judged_alike(shard.derived(serial), shard.box_model(serial), template):
                page = shard.page(serial)
                pages.append(replace(page, derived=derive_with(page, recipe, template)))
                earlier.append(page.derived)
    return encoded_again(pages, earlier, recipe.extras.encoder)


@contextlib.contextmanager
def _going_on(outcome: str) -> Iterator[None]:
    """One odd or damaged page must not stop this build, and every later one."""
    try:
        yield
    except Exception as error:
        log.warning("%s (%s)", outcome, first_line(error))
