"""How an index's pages are derived, and deriving them all again from their stored boxes."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace

from websim.core.arguments import Progress
from websim.core.identity import file_path
from websim.core.page import Page, PageInfo
from websim.core.settings import Extras
from websim.indexer.build.settling import settle, template_of
from websim.indexer.classifier.model import Classifier
from websim.indexer.derive import Recipe, derive_again, derive_with, is_judged_alike
from websim.indexer.meaning import encoded_again
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.templates.template import NO_TEMPLATE, Template

log = logging.getLogger("websim")

_loaded = functools.lru_cache(maxsize=2)(Classifier.from_bytes)


def recipe_of(reader: Reader, for_query: bool = False) -> Recipe:
    """A query needs no parts, and gets its meaning only if that counts."""
    stored = reader.classifier()
    return Recipe(
        _loaded(stored) if stored else None, Extras() if for_query else reader.settings.extras
    )


def settle_index(writer: Writer, groups: list[int] | None = None) -> None:
    """Each change to an index's pages ends with it."""
    settle(writer, recipe_of(writer.store.reader()), groups)


def derived_by(store: Store, recipe: Recipe, pages: Sequence[Page]) -> list[Page]:
    with store.reader() as reader:
        templates = functools.cache(functools.partial(template_of, reader))
        again = [replace(page, derived=derive_again(page, recipe, templates)) for page in pages]
    return encoded_again(again, [page.derived for page in pages], recipe.extras.encoder)


def template_for(reader: Reader, info: PageInfo, design: int) -> Template:
    """A file's site depends on the folder that was indexed, so any of its folders may name it."""
    folders = file_path(info.url).parent.parts[::-1] if info.url.startswith("file:") else ()
    sites = [info.site] if reader.find(info.id) else [info.site, *folders]
    found = (template_of(reader, site, design) for site in sites)
    return next((template for template in found if template.digest), NO_TEMPLATE)


def as_query(reader: Reader, page: Page) -> Page:
    """A page from outside the index, derived as the index's pages are."""
    template = template_for(reader, page.info, page.derived.design)
    is_current = page.derived.model == reader.model
    if is_current and is_judged_alike(page.derived, page.rendering.box_model, template):
        return page
    recipe = recipe_of(reader, for_query=True)
    return replace(page, derived=derive_with(page, recipe, template))


def keep_classifier(store: Store, classifier: Classifier | None) -> str | None:
    """Returns what `IndexSettings.classifier` calls it."""
    if classifier is None:
        return None
    store.put_notes({(key := f"classifier/{classifier.digest}"): classifier.to_bytes()})
    return key


def change_recipe(writer: Writer, recipe: Recipe, progress: Progress | None = None) -> None:
    """Derives what is different under `recipe`, which becomes the index's own."""

    def report(done: int, total: int | None) -> None:
        log.info("deriving pages again: %s of %s", f"{done:,}", f"{total:,}")
        if progress:
            progress(done, total)

    classifier = keep_classifier(writer.store, recipe.own_classifier)
    settings = replace(writer.store.settings, classifier=classifier, extras=recipe.extras)
    writer.rebuild(
        settings, lambda pages: [p.derived for p in derived_by(writer.store, recipe, pages)], report
    )
    settle_index(writer)
