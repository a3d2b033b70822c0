"""Options that several commands share. Their names are the Python API's keyword arguments."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import websim
from websim.cli.output import FORMATS, check_format
from websim.core.filters import Filter, UndatedFilterArguments, declared
from websim.core.settings import Limits
from websim.search.engine.presets import NAMES

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
_SIZE = re.compile(r"([\d.]+)\s*(?:([kmg])i?)?b?", re.IGNORECASE)


def option(usage: str, help: str, type: Any = None, **more: Any) -> Decorator:
    """`usage` is as `--help` shows it: the names, and then what stands for the value, if any."""
    names = usage.split()
    metavar = None if names[-1].startswith("-") else names.pop()
    more.setdefault("show_default", True)
    return click.option(*names, metavar=metavar, help=help, type=type, **more)


def flag(name: str, help: str, **more: Any) -> Decorator:
    return click.option(name, is_flag=True, help=help, **more)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for each in reversed(options):
            command = each(command)
        return command

    return decorate


def index_option(required: bool = True) -> Decorator:
    return click.option(
        "-i",
        "--index",
        "path",
        type=click.Path(path_type=Path),
        metavar="DIR",
        required=required,
        envvar="WEBSIM_INDEX",
        show_envvar=True,
        help="The index's folder.",
    )


def pass_index(required: bool = True, create: bool = False) -> Decorator:
    """Adds `--index`. The command gets the open index as `index`, or None if none was named."""

    def decorate(command: Callable[..., None]) -> Any:
        @functools.wraps(command)
        def with_index(path: Path | None, **arguments: Any) -> None:
            if path is None:
                return command(index=None, **arguments)
            # An index renders queries as it rendered its pages, so `render_options` cannot apply.
            for name in ("scripts", "viewport"):
                if arguments.pop(name, None) is not None:
                    message = f"An index has its own setting for {name}; leave out that or --index."
                    raise click.UsageError(message)
            with open_index(path, create, arguments) as index:
                command(index=index, **arguments)

        return index_option(required)(with_index)

    return decorate


def open_index(path: Path, create: bool, arguments: dict[str, Any]) -> "websim.Index":
    """Takes the arguments that are meant for `Index.open` out of a command's `arguments`."""
    names = arguments.keys() & {"shards", "browser", "tabs", "limits", "proxy", "allow_private"}
    return websim.Index.open(path, create, **{name: arguments.pop(name) for name in names})


def format_option(default: str = "table", more: tuple[str, ...] = ()) -> Decorator:
    return click.option(
        "--format",
        "format_",
        type=click.Choice(FORMATS + more),
        default=default,
        show_default=True,
        callback=check_format,
    )


def _assignments(texts: tuple[str, ...], read: Callable[[str], float]) -> dict[str, float]:
    values = {}
    for text in ",".join(texts).split(",") if texts else ():
        name, _, value = text.partition("=")
        try:
            values[name.strip().replace("-", "_")] = read(value.strip())
        except (ValueError, OverflowError):
            raise click.BadParameter(f"{text!r} is not NAME=NUMBER.") from None
    return values


def _coefficients(_: object, __: object, texts: tuple[str, ...]) -> dict[str, float] | None:
    return _assignments(texts, float) or None


def _size(text: str) -> float:
    size = _SIZE.fullmatch(text)
    if size is None or size[2] is None:
        return float(size[1] if size else text)
    return float(size[1]) * (1 << 10 * ("kmg".index(size[2].lower()) + 1))


def _limits(_: object, __: object, texts: tuple[str, ...]) -> Limits:
    kinds = {name: type(default) for name, default in vars(Limits()).items()}
    values = _assignments(texts, _size)
    for name, value in values.items():
        if name not in kinds or not 0 < value < 1e18:
            raise click.BadParameter(f"give a number above 0 for one of {', '.join(kinds)}.")
    return Limits(**{name: kinds[name](value) for name, value in values.items()})


def _viewport(_: object, __: object, text: str | None) -> tuple[int, int] | None:
    sides = re.fullmatch(r"(\d+)[x×,](\d+)", text or "", re.IGNORECASE)
    if text is not None and sides is None:
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT, such as 1280x1000.")
    return (int(sides[1]), int(sides[2])) if sides else None


wait_option = option(
    "--wait SECONDS",
    "Wait this long for another writer to finish.",
    click.FloatRange(min=0),
    default=0.0,
    show_default=False,
)

shards_option = option("--shards N", "Split a new index in N.", click.IntRange(min=1))

live_option = flag("--live", "Fetch a URL that the index lacks.")

scoring_options = together(
    option("-M --text-power M", "0 ranks by look only.", float),
    option("-N --vis-power N", "0 ranks by text only.", float),
    option("-L --link-power L", "Weigh in shared links.", float),
    option("-E --meaning-power E", "Weigh in the meaning.", float),
    option("--preset", "Scoring for a usual question.", click.Choice(NAMES)),
    option(
        "--coefficients CLASS=V,...",
        "Weights of block classes, such as heading=5,links=0.",
        multiple=True,
        callback=_coefficients,
    ),
)


def _filter_options(filters: dict[str, Filter]) -> Iterator[Decorator]:
    for name, each in filters.items():
        usage = f"--{name.replace('_', '-')} {each.metavar}"
        yield option(usage, each.help, each.type, multiple=each.repeatable)


undated_filter_options = together(*_filter_options(declared(UndatedFilterArguments)))
filter_options = together(*_filter_options(declared()))
hit_options = together(
    option("--per-site N", "At most N hits from one site.", int),
    option("--per-url N", "At most N captures of one URL.", int),
    option("--min-score 0..1", "No hit that scores less.", float),
)

include_options = together(
    option("--include P", "Only URLs that hold P; * is a wildcard.", multiple=True),
    option("--exclude P", "No URL that holds P.", multiple=True),
)

encoder_option = option(
    "--encoder MODEL",
    "Store each page's meaning by this sentence encoder: a name on the Hub, or a folder.",
)

wireframe_option = option(
    "--max-wireframe-distance 0..1",
    "Only pages whose wireframe is this near their screenshot.",
    float,
)

render_options = together(
    flag(
        "--scripts/--no-scripts",
        "Run pages' scripts. By default live pages do, and saved ones that need them.",
        default=None,
    ),
    option("--viewport WxH", "[default: 1280x1000]", callback=_viewport),
)

browser_options = together(
    option("--browser PATH", "The Chromium to use (or WEBSIM_BROWSER)."),
    option("--tabs N", "Pages rendered at once.", click.IntRange(min=1)),
    click.option(
        "--limit",
        "limits",
        multiple=True,
        callback=_limits,
        metavar="NAME=VALUE",
        help=f"Set a limit on input: {', '.join(limit.name for limit in fields(Limits))}.",
    ),
    option("--proxy URL", "For live pages."),
    flag(
        "--allow-private",
        "Let public pages lead to private addresses.",
        flag_value=True,
        default=None,
    ),
)
