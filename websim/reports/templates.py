"""Fills the templates in this folder. Every value is escaped, so a page's text stays text."""

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from websim.core.errors import UnknownPageError
from websim.indexer.store.reader import Reader
from websim.reports.urls import readable_url

# The flags that do not explain themselves.
_FLAGS = {
    "overlay": "pop-up removed",
    "unveiled": "hidden content revealed",
    "cut": "still loading",
    "no_content_block": "little main text",
    "no_ocr": "words not read",
}


def stored_screenshot(reader: Reader, page_id: str) -> bytes:
    """Empty for an unrendered page, and for one that was removed meanwhile."""
    try:
        return reader.screenshot(page_id)
    except UnknownPageError:
        return b""


def _in_words(flags: Iterable[str]) -> tuple[str, ...]:
    return tuple(_FLAGS.get(flag, flag) for flag in flags)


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
_ENVIRONMENT.filters.update(
    data_url=_data_url, commas="{:,}".format, readable=readable_url, in_words=_in_words
)


def render(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
