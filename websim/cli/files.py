"""Reports and pictures written to a file. A picture is SVG or PNG by the file's name."""

from collections.abc import Callable
from pathlib import Path

import click

from websim.cli.messages import say


def picture_path(_: object, __: object, name: str | None) -> Path | None:
    if name is not None and Path(name).suffix.lower() not in (".svg", ".png"):
        raise click.BadParameter(f"{name!r} ends in neither .svg nor .png.")
    return None if name is None else Path(name)


def write_picture(path: Path, svg: Callable[[], str], png: Callable[[], bytes]) -> None:
    write_file(path, svg() if path.suffix.lower() == ".svg" else png())


def write_file(path: Path, content: str | bytes) -> None:
    path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    say(f"Wrote {path}.")
