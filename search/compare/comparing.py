"""How alike two pages are, and why."""

from dataclasses import asdict, dataclass, field

from websim.core.arguments import Part
from websim.core.page import Page
from websim.core.rows import ON_REQUEST
from websim.core.settings import Scoring
from websim.indexer.store.reader import Reader
from websim.reports.displays import displayed
from websim.reports.side_by_side import Shown, matched_boxes
from websim.search.compare.scene import MatchedBoxes, side_of
from websim.search.engine.scoring import compare, nothing_counts
from websim.search.layout.distance import Alignment, align
from websim.search.layout.pictures import Picture
from websim.search.layout.schematic import schematic_of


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
    _shown: tuple[Shown, Shown] = field(repr=False, compare=False)
    _alignment: Alignment = field(repr=False, compare=False)
    link_sim: float | None = field(default=None, metadata=ON_REQUEST)
    meaning_sim: float | None = field(default=None, metadata=ON_REQUEST)

    def boxes(self) -> MatchedBoxes:
        """The boxes that the layout distance compared, and which of them it matched."""
        return MatchedBoxes.of(self._alignment)

    def svg(self) -> str:
        """Both pages side by side, with matched boxes in one colour."""
        return matched_boxes(*self._shown, self._alignment).svg()

    def png(self) -> bytes:
        return matched_boxes(*self._shown, self._alignment).png()


def compare_pages(
    reader: Reader, pages: tuple[Page, Page], parts: tuple[Part | None, ...], scoring: Scoring
) -> Comparison:
    a, b = pages
    query_a, shown_a = side_of(reader, a, parts[0], scoring.powers)
    query_b, shown_b = side_of(reader, b, parts[1], scoring.powers)
    found = compare(reader, query_a, query_b, scoring)
    if not found.evidence:  # a wordless screenshot and an unrendered page
        raise nothing_counts()
    alignment = align(schematic_of(shown_a.model), schematic_of(shown_b.model))
    return Comparison(
        a=a.info.url,
        b=b.info.url,
        score=found.score,
        text_sim=found.sim("text"),
        vis_sim=found.sim("vis"),
        layout_distance=alignment.measured,
        picture_sim=_picture_sim(shown_a, shown_b),
        midf=bool(reader.shards),
        terms=found.shares("text"),
        look=found.shares("vis"),
        layout={} if alignment.measured is None else asdict(alignment.parts),
        _shown=(shown_a, shown_b),
        _alignment=alignment,
        link_sim=found.sim("link"),
        meaning_sim=found.sim("meaning"),
    )


def _picture_sim(a: Shown, b: Shown) -> float | None:
    if a.screenshot is None or b.screenshot is None:
        return None
    one, other = Picture(a.screenshot), Picture(b.screenshot)
    return max(one.resemblance(other, zoom=True).detail, other.resemblance(one, zoom=True).detail)
