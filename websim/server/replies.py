"""Results as JSON responses, and their schemas for the OpenAPI document."""

import dataclasses
import functools
import json
import typing
from pathlib import Path
from typing import Any

import orjson
from fastapi import Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, create_model

from websim.core.rows import as_row

STATIC = Path(__file__).parent / "static"
REVALIDATED = {"Cache-Control": "no-cache"}  # else an upgrade could mix old and new modules


def interface(status: int = 200) -> FileResponse:
    return FileResponse(STATIC / "index.html", status, REVALIDATED)


class Json(Response):
    """Takes the Python API's results as they are, and gives the rows that the CLI prints."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        try:
            return orjson.dumps(content, as_row, orjson.OPT_PASSTHROUGH_DATACLASS)
        except TypeError:  # orjson refuses a lone surrogate, which a file's name may hold
            return json.dumps(content, default=as_row).encode()


class Failure(BaseModel):
    """What was wrong and what to do, in one line."""

    error: str


@functools.cache
def schema_of(result: type) -> Any:
    """The schema of `as_row(result)`, which leaves private fields out."""
    public = [field for field in dataclasses.fields(result) if not field.name.startswith("_")]
    names = {"__annotations__": {f.name: f.type for f in public}, "__module__": result.__module__}
    types = typing.get_type_hints(type(result.__name__, (), names))
    fields: dict[str, Any] = {
        field.name: (types[field.name], None if field.metadata.get("on_request") else ...)
        for field in public
    }
    return create_model(result.__name__, __doc__=result.__doc__, **fields)


def rows_of(result: type) -> Any:
    return list[schema_of(result)]  # type: ignore[misc]


def binary(*media_types: str) -> dict[str, Any]:
    return {
        "content": {
            kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types
        }
    }
