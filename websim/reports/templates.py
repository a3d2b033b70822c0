"""Fills the templates in this folder. Every value is escaped, so a page's text stays text."""

import base64
from pathlib import Path
from typing import Any

import jinja2


def _data_url(picture: bytes, format_: str = "jpeg") -> str:
    """Pictures are embedded, so that a report or a notebook needs no other file."""
    return f"data:image/{format_};base64,{base64.b64encode(picture).decode()}"


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters.update(data_url=_data_url, commas="{:,}".format)


def render(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
