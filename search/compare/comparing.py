"""How alike two pages are, and why."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from websim.core.arguments import Part
from websim.core.page import Page
from websim.core.rows import ON_REQUEST
from websim.indexer.build.loading import Loader
from websim.reports.displays import displayed
from websim.search.compare.scene import MatchedBoxes, Scene, side_of
from websim.search.engine.query import Query
from websim.search.engine.searcher import Moment


@displayed
@dataclass(frozen=True)
class Comparison:
    """How alike two pages are, and why. `midf` is False where no index gave term statistics.

    `layout_distance` is the visual edit distance, from 0 to 1, and `layout` has the three sums
    that make it up. `picture_sim` compares the screenshots; a part below the first screen has none.
    """

    a: str
    b: str
    score: float
    text_sim: float
    vis_sim: float | None
    layout_distance: float
    picture_sim: float | None
    midf: bool
    terms: dict[str, float]
    look: dict[str, float]
    layout: dict[str, float]
    _scene: Scene = field(repr=False, compare=False)
    link_sim: float | None = field(default=None, metadata=ON_REQUEST)
    meaning_sim: float | None = field(default=None, metadata=ON_REQUEST)

    def boxes(self) -> MatchedBoxes:
        """The boxes that the layout distance compared, and which of them it matched."""
        return self._scene.boxes()

    def svg(self) -> str:
        """Both pages side by side, with matched boxes in one colour."""
        return self._scene.canvas().svg()

    def png(self) -> bytes:
        return self._scene.canvas().png()


def compare_pages(
    loader: Loader,
    pages: tuple[Page, Page],
    parts: tuple[Part | None, Part | None],
    moment: Moment,
    query_of: Callable[[Page], Query] = lambda page: Query.of(page.derived, page.info.url),
) -> Comparison:
    a, b = pages
    query_a, shown_a = side_of(loader, a, parts[0], query_of)
    query_b, shown_b = side_of(loader, b, parts[1], query_of)
    scene = Scene(shown_a, shown_b)
    found = moment.compare(query_a, query_b)
    return Comparison(
        a=a.info.url,
        b=b.info.url,
        score=found.score,
        text_sim=found.sim("text") or 0.0,
        vis_sim=found.sim("vis"),
        layout_distance=scene.alignment.distance,
        picture_sim=scene.picture_sim(),
        midf=bool(moment.readers),
        terms=found.shares("text"),
        look=found.shares("vis"),
        layout=asdict(scene.alignment.parts),
        _scene=scene,
        link_sim=found.sim("link"),
        meaning_sim=found.sim("meaning"),
    )
