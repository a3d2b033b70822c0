"""Pictures written to a file, as SVG or PNG by its name."""

from collections.abc import Callable
from pathlib import Path

import click

from websim.cli.messages import say


def picture_path(_: object, __: object, name: str | None) -> Path | None:
    if name is not None and Path(name).suffix.lower() not in (".svg", ".png"):
        raise click.BadParameter(f"{name!r} ends in neither .svg nor .png.")
    return None if name is None else Path(name)


def write_picture(path: Path, svg: Callable[[], str], png: Callable[[], bytes]) -> None:
    path.write_bytes(svg().encode() if path.suffix.lower() == ".svg" else png())
    say(f"Wrote {path}.")
