"""How alike two pages are, and why."""

from dataclasses import asdict, dataclass, field

from websim.core.arguments import Part
from websim.core.page import Page
from websim.core.rows import ON_REQUEST
from websim.core.settings import Scoring
from websim.indexer.store.reader import Reader
from websim.reports.displays import displayed
from websim.search.compare.scene import MatchedBoxes, Scene, side_of
from websim.search.engine.scoring import compare, nothing_counts


@displayed
@dataclass(frozen=True)
class Comparison:
    """How alike two pages are, and why. `midf` is False where no index gave term statistics.

    `layout_distance` is the visual edit distance, from 0 to 1, and `layout` has the three sums
    that make it up. `picture_sim` compares the screenshots; a part below the first screen has none.
    A wordless screenshot has no `text_sim`, and a page without boxes no `layout_distance`.
    """

    a: str
    b: str
    score: float
    text_sim: float | None
    vis_sim: float | None
    layout_distance: float | None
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
    reader: Reader,
    pages: tuple[Page, Page],
    parts: tuple[Part | None, Part | None],
    scoring: Scoring,
) -> Comparison:
    a, b = pages
    query_a, shown_a = side_of(reader, a, parts[0], scoring.powers)
    query_b, shown_b = side_of(reader, b, parts[1], scoring.powers)
    scene = Scene(shown_a, shown_b)
    found = compare(reader, query_a, query_b, scoring)
    if not found.evidence:  # a wordless screenshot and an unrendered page
        raise nothing_counts()
    distance = scene.alignment.measured
    return Comparison(
        a=a.info.url,
        b=b.info.url,
        score=found.score,
        text_sim=found.sim("text"),
        vis_sim=found.sim("vis"),
        layout_distance=distance,
        picture_sim=scene.picture_sim(),
        midf=bool(reader.shards),
        terms=found.shares("text"),
        look=found.shares("vis"),
        layout={} if distance is None else asdict(scene.alignment.parts),
        _scene=scene,
        link_sim=found.sim("link"),
        meaning_sim=found.sim("meaning"),
    )
