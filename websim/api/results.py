"""What the API returns: plain frozen records, so `pandas.DataFrame(records)` makes a table."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from websim.api.layouts import MatchedBoxes, Scene

# Marks a field that is filled only on request. Rows leave it out while it is None.
ON_REQUEST = {"on_request": True}


@dataclass(frozen=True)
class Hit:
    """A page that is similar to a query: `score = text_sim ** M * vis_sim ** N`.

    With `explain=True`, `terms` holds the shared words that add most to `text_sim`, and `look`
    what each part of the look adds to `vis_sim`. A query of words has no `vis_sim`.
    """

    query: str
    rank: int
    id: str
    url: str
    title: str
    site: str
    captured_at: datetime
    score: float
    text_sim: float
    vis_sim: float | None
    flags: tuple[str, ...] = ()
    layout_distance: float | None = field(default=None, metadata=ON_REQUEST)
    terms: dict[str, float] | None = field(default=None, metadata=ON_REQUEST)
    look: dict[str, float] | None = field(default=None, metadata=ON_REQUEST)


@dataclass(frozen=True)
class Comparison:
    """How alike two pages are, and why. `midf` is False where no index gave term statistics.

    `layout_distance` is the visual edit distance, from 0 to 1, and `layout` has the three parts
    that sum to it. `picture_sim` compares the screenshots; a part below the first screen has none.
    """

    a: str
    b: str
    score: float
    text_sim: float
    vis_sim: float
    layout_distance: float
    picture_sim: float | None
    midf: bool
    terms: dict[str, float]
    look: dict[str, float]
    layout: dict[str, float]
    _scene: "Scene" = field(repr=False, compare=False)

    def boxes(self) -> "MatchedBoxes":
        """The boxes that the layout distance compared, and which of them it matched."""
        return self._scene.boxes()

    def svg(self) -> str:
        """Both pages side by side, with matched boxes in one colour."""
        return self._scene.canvas().svg()

    def png(self) -> bytes:
        return self._scene.canvas().png()


@dataclass(frozen=True)
class Record:
    """An indexed page."""

    id: str
    url: str
    title: str
    site: str
    captured_at: datetime
    source: str
    language: str
    flags: tuple[str, ...]
    missing_resources: int
    image_share: float
    main_text: str


@dataclass(frozen=True)
class Change:
    """One capture of a URL, and how alike it is to the one before. The first has no scores."""

    id: str
    url: str
    title: str
    captured_at: datetime
    text_sim: float | None
    vis_sim: float | None


@dataclass(frozen=True)
class Info:
    """What an index holds, and the settings that it was built with."""

    path: str
    pages: int
    captures: int
    sites: int
    terms: int
    not_indexed: dict[str, int]  # by reason
    flags: dict[str, int]
    text_power: float
    vis_power: float
    coefficients: dict[str, float]
    look_weights: dict[str, float]
    viewport: tuple[int, int]
    scripts: bool | None
    user_agent: str | None
    browser: str | None
    model: str | None
    format: int
    shards: int
    segments: int
    disk_bytes: int
