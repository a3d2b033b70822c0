"""Results as JSON responses, and their schemas for the OpenAPI document."""

import functools
import json
from pathlib import Path
from typing import Any

import orjson
from fastapi import Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, create_model

from websim.core.rows import as_row, field_types, row_keys

STATIC = Path(__file__).parent / "static"


def interface(status: int = 200) -> FileResponse:
    return FileResponse(STATIC / "index.html", status)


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
    required = row_keys(result)
    fields: dict[str, Any] = {
        name: (hint, ... if name in required else None)
        for name, hint in field_types(result).items()
    }
    return create_model(result.__name__, __doc__=result.__doc__, **fields)


def rows_of(result: type) -> Any:
    return list[schema_of(result)]  # type: ignore[misc]


def binary(media_type: str) -> dict[str, Any]:
    return {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}


def gives_file(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: binary(media_type)}}


TAKES_FILE = {"requestBody": {"required": True, **binary("application/octet-stream")}}
