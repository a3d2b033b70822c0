"""`similar` and `compare`."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Query
from pydantic import Field, create_model

from websim.core.rows import as_row
from websim.search.compare.comparing import Comparison
from websim.search.compare.scene import MatchedBoxes
from websim.search.similar.hits import Hit
from websim.server.replies import Json, rows_of, schema_of
from websim.server.routes.parameters import Parameters, Share, with_filters
from websim.server.service import Served
from websim.server.settings import MOST_HITS

router = APIRouter(prefix="/api", tags=["search"])

_PAGE = "The id or URL of an indexed page, or the id of an upload."
Power = Annotated[float | None, Field(ge=0, le=100)]


class Scored(Parameters):
    text_power: Power = Field(None, description="M; 0 ranks by look only.")
    vis_power: Power = Field(None, description="N; 0 ranks by text only.")
    preset: str | None = Field(None, description="topic, template, clone, paper or auto.")
    link_power: Power = Field(None, description="L, for shared links.")
    meaning_power: Power = Field(None, description="E; needs an index with an encoder.")


@with_filters()
class Search(Scored):
    page: str | None = Field(None, description=_PAGE)
    text: str | None = Field(
        None, max_length=4000, description='Words or "phrases", in place of a page.'
    )
    k: int = Field(10, ge=1, le=MOST_HITS)
    explain: bool = Field(False, description="Fill each hit's `terms` and `look`.")
    exact: bool = Field(False, description="Score every page.")
    effort: float | None = Field(None, ge=0.01, le=100)
    rerank: int | None = Field(None, ge=1, le=MOST_HITS, description="By layout distance.")
    per_site: int | None = Field(None, ge=1, le=MOST_HITS)
    per_url: int | None = Field(None, ge=1, le=MOST_HITS)
    min_score: Share = None
    part: str | None = Field(None, max_length=4000, description="A CSS selector, or X,Y,W,H.")


class Pair(Scored):
    a: str = Field(description=_PAGE)
    b: str = Field(description=_PAGE)
    part_a: str | None = Field(None, description="Only this part of `a`, as for `--part-a`.")
    part_b: str | None = None


Compared = create_model("Compared", __base__=schema_of(Comparison), boxes=(MatchedBoxes, ...))


@router.get("/similar", response_model=rows_of(Hit))
async def similar(service: Served, search: Annotated[Search, Query()]) -> Json:
    """The pages most like a page or some words: `score = text_sim ** M * vis_sim ** N`.

    A hit for words has a `snippet`, which is plain text. Its `marks` count code points.
    """

    def find() -> Json:
        arguments = search.given()
        if search.page is not None:
            arguments["page"] = service.page(search.page)
        return Json(service.index.similar(**arguments))

    return await anyio.to_thread.run_sync(find, limiter=service.searching)


@router.get("/compare", response_model=Compared)
def compare(service: Served, pair: Annotated[Pair, Query()]) -> Json:
    """How alike two pages are, with their shared terms and matched boxes."""
    pages = {"a": service.page(pair.a), "b": service.page(pair.b)}
    comparison = service.index.compare(**{**pair.given(), **pages})
    return Json({**as_row(comparison), "boxes": comparison.boxes()})
