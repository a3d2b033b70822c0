"""Options that several commands share. Their names are the Python API's keyword arguments."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields
from itertools import starmap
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
_SIZE = re.compile(r"([\d.]+)\s*(?:([kmg])i?)?b?", re.IGNORECASE)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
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


wait_option = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    default=0.0,
    metavar="SECONDS",
    help="Wait this long for another writer to finish.",
)

shards_option = click.option(
    "--shards", type=click.IntRange(min=1), metavar="N", help="Split a new index in N."
)

live_option = click.option("--live", is_flag=True, help="Fetch a URL that the index lacks.")

scoring_options = together(
    click.option("-M", "--text-power", type=float, metavar="M", help="0 ranks by look only."),
    click.option("-N", "--vis-power", type=float, metavar="N", help="0 ranks by text only."),
    click.option("-L", "--link-power", type=float, metavar="L", help="Weigh in shared links."),
    click.option("-E", "--meaning-power", type=float, metavar="E", help="Weigh in the meaning."),
    click.option("--preset", type=click.Choice(NAMES), help="Scoring for a usual question."),
    click.option(
        "--coefficients",
        multiple=True,
        callback=_coefficients,
        metavar="CLASS=V,...",
        help="Weights of block classes, such as heading=5,links=0.",
    ),
)


def _pass_if_set(context: click.Context, option: click.Parameter, value: Any) -> None:
    """A filter that is not set is left out of the command's arguments."""
    if value not in (None, ()):
        context.params[str(option.name)] = value


def _filter_option(name: str, declaration: Filter) -> Decorator:
    return click.option(
        f"--{name.replace('_', '-')}",
        type=declaration.type,
        multiple=declaration.repeatable,
        metavar=declaration.metavar,
        help=declaration.help,
        callback=_pass_if_set,
        expose_value=False,
    )


undated_filter_options = together(
    *starmap(_filter_option, declared(UndatedFilterArguments).items())
)
filter_options = together(*starmap(_filter_option, declared().items()))
hit_options = together(
    click.option("--per-site", type=int, metavar="N", help="At most N hits from one site."),
    click.option("--per-url", type=int, metavar="N", help="At most N captures of one URL."),
    click.option("--min-score", type=float, metavar="0..1", help="No hit that scores less."),
)

encoder_option = click.option(
    "--encoder",
    metavar="MODEL",
    help="Store each page's meaning by this sentence encoder: a name on the Hub, or a folder.",
)

wireframe_option = click.option(
    "--max-wireframe-distance",
    type=float,
    metavar="0..1",
    help="Only pages whose wireframe is this near their screenshot.",
)

render_options = together(
    click.option(
        "--scripts/--no-scripts",
        default=None,
        help="Run pages' scripts. By default live pages do, and saved ones that need them.",
    ),
    click.option("--viewport", callback=_viewport, metavar="WxH", help="[default: 1280x1000]"),
)

browser_options = together(
    click.option("--browser", metavar="PATH", help="The Chromium to use (or WEBSIM_BROWSER)."),
    click.option("--tabs", type=click.IntRange(min=1), metavar="N", help="Pages rendered at once."),
    click.option(
        "--limit",
        "limits",
        multiple=True,
        callback=_limits,
        metavar="NAME=VALUE",
        help=f"Set a limit on input: {', '.join(limit.name for limit in fields(Limits))}.",
    ),
    click.option("--proxy", metavar="URL", help="For live pages."),
    click.option(
        "--allow-private",
        flag_value=True,
        default=None,
        help="Let public pages lead to private addresses.",
    ),
)
