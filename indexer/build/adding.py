"""`add`: from keyword arguments to a build."""

import logging
import os
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from websim.core.arguments import Names, Progress, as_tuple, check_names
from websim.core.errors import UsageError
from websim.core.meta import GivenMeta, meta_of
from websim.core.replay import replay_pattern
from websim.core.settings import Extras, RenderSettings
from websim.indexer.build.loading import Loader
from websim.indexer.build.report import Outcome, Report, Tally
from websim.indexer.sources.inputs import Crawl, ReadOptions, Sources
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

if TYPE_CHECKING:
    from websim.indexer.build.producer import Producer
    from websim.indexer.build.run import BuildOptions
    from websim.indexer.meaning import EncoderRef
    from websim.workers.scheduling import Scheduler

log = logging.getLogger("websim")


class AddArguments(TypedDict, total=False):
    scripts: bool | None
    viewport: tuple[int, int] | None
    user_agent: str | None
    dry_run: bool
    sample: int | None
    include: Names
    exclude: Names
    site: str | None
    retry_failed: bool
    wait: float
    scheduler: "Scheduler | None"
    workers_write: bool  # has no effect
    depth: int | None
    max_pages: int | None
    same_site: bool | None
    robots: bool | None
    sitemaps: bool | None
    delay: float | None
    frames: bool
    render: bool
    no_render: bool
    replay_url: str | None
    phone: bool
    parts: bool
    encoder: "EncoderRef | None"
    meta: GivenMeta | None
    save_warc: str | os.PathLike[str] | None
    progress: Progress | None
    on_page: Callable[[Outcome], None] | None


def add(
    store: Store,
    loader: Loader,
    sources: Sources,
    given: AddArguments,
    build_on: Callable[["Scheduler", Sources, "BuildOptions"], Report],
) -> Report:
    from websim.indexer.build.run import BuildOptions, build

    check_names(given, AddArguments)
    settings = _render_settings(store, given)
    options = BuildOptions(
        read=_read_options(loader.read_options(settings), given),
        render=settings,
        renders=given.get("render", True) and not given.get("no_render"),
        phone=given.get("phone", False),
        meta=meta_of(given.get("meta")),
        dry_run=given.get("dry_run", False),
        sample=given.get("sample"),
        retry_failed=given.get("retry_failed", False),
        wait=given.get("wait", 0.0),
        progress=given.get("progress"),
        on_page=given.get("on_page"),
    )
    if options.phone and not options.renders:
        raise UsageError("a phone's layout needs a browser; leave out --no-render or --phone")
    _configure(store, given, options)
    if not sources and given.get("replay_url") is not None:
        return Tally().report()
    if (scheduler := given.get("scheduler")) is not None and not options.dry_run:
        return build_on(scheduler, sources, options)
    return build(store, sources, _local_producer(store, loader, options), options)


def _local_producer(store: Store, loader: Loader, options: "BuildOptions") -> "Producer":
    from websim.indexer.build.deriving import recipe_of
    from websim.indexer.build.parsing import Parser, ParsingProducer
    from websim.indexer.build.producer import LocalProducer

    recipe = recipe_of(store.reader())
    if options.renders:
        return LocalProducer(loader.renderer(options.render), recipe)
    return ParsingProducer(Parser(options.render, loader.limits, recipe), loader.tabs)


def _configure(store: Store, given: AddArguments, options: "BuildOptions") -> None:
    """Stores the arguments that hold for the whole index. The pages that it has get any extras."""
    from websim.indexer import meaning
    from websim.indexer.build.deriving import change_recipe, recipe_of

    had, changes = store.settings, dict[str, Any]()
    if (replay_url := given.get("replay_url")) is not None:
        changes["replay_url"] = replay_pattern(replay_url)
    if not store.reader().capture_count:
        changes["render"] = options.render
    if options.dry_run:
        return
    record = had.extras.encoder
    if (encoder := given.get("encoder")) is not None:
        record = meaning.require_same(encoder, record) if record else meaning.record_of(encoder)
    extras = Extras(had.extras.parts or given.get("parts", False), record)
    if replace(had, **changes, extras=extras) != had:
        with Writer(store, options.wait, options.before_reading) as writer:
            writer.configure(**changes)
            if extras != had.extras:
                change_recipe(writer, replace(recipe_of(store.reader()), extras=extras))


def _render_settings(store: Store, given: AddArguments) -> RenderSettings:
    """The first pages fix an index's settings. Only the viewport must then stay the same."""
    recorded = store.settings.render
    width, height = given.get("viewport") or (recorded.width, recorded.height)
    scripts = given.get("scripts")
    wanted = RenderSettings(
        width,
        height,
        recorded.scripts if scripts is None else scripts,
        given.get("user_agent") or recorded.user_agent,
    )
    if wanted == recorded or not store.reader().capture_count:
        return wanted
    if (width, height) != (recorded.width, recorded.height):
        raise UsageError(
            f"the index was rendered at {recorded.width}x{recorded.height}, and looks at "
            f"{width}x{height} would not compare; leave the viewport out, or use a new index"
        )
    log.warning(
        "the index was built with another setting for %s; the new one applies only to pages "
        "that are rendered now, not to unchanged pages or queries",
        "scripts" if wanted.scripts != recorded.scripts else "the user agent",
    )
    return wanted


def _read_options(base: ReadOptions, given: AddArguments) -> ReadOptions:
    # Any of the crawler's options starts a crawl.
    crawl = {field.name: given.get(field.name) for field in fields(Crawl)}
    crawl = {name: value for name, value in crawl.items() if value is not None}
    save_warc = given.get("save_warc")
    return replace(
        base,
        include=as_tuple(given.get("include")),
        exclude=as_tuple(given.get("exclude")),
        site=given.get("site"),
        frames=given.get("frames", False),
        crawl=Crawl(**crawl) if crawl else None,  # type: ignore[arg-type]
        delay=given.get("delay"),
        save_warc=Path(save_warc) if save_warc else None,
    )
