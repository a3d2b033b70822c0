"""A hit. Results are plain frozen records, so `pandas.DataFrame(hits)` makes a table."""

from dataclasses import dataclass, field
from datetime import datetime

from websim.core.rows import ON_REQUEST


@dataclass(frozen=True)
class Hit:
    """A page that is similar to a query: `score = text_sim ** M * vis_sim ** N`.

    With `explain=True`, `terms` holds the shared words that add most to `text_sim`, and `look`
    what each trait of the look adds to `vis_sim`. A query of words has no `vis_sim`.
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
    weak: bool = False
    text_power: float = 1.0
    vis_power: float = 1.0
    link_sim: float | None = None
    meaning_sim: float | None = None
    selector: str | None = field(default=None, metadata=ON_REQUEST)
    box: tuple[float, float, float, float] | None = field(default=None, metadata=ON_REQUEST)
    text: str | None = field(default=None, metadata=ON_REQUEST)
