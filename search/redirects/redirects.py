"""`redirects`: where each old URL that the new site lacks should lead."""

from collections.abc import Iterable

from websim.core.arguments import Progress
from websim.core.filters import Filters
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import ids_ever_passing
from websim.search.redirects.decisions import PREFIX, Decisions, Notes
from websim.search.redirects.planning import may_be_served
from websim.search.redirects.rows import Redirect
from websim.search.redirects.rules import Format, Rules, rules_of
from websim.search.sides import Sides
from websim.search.successors.deciding import SURE, successions


class Redirects(list[Redirect]):
    """A list of rows, in the order of their URLs.

    `unchecked` lists the old URLs that gave only an error in the new site. They have no row.
    """

    def __init__(self, rows: Iterable[Redirect], sides: Sides, unchecked: list[str]) -> None:
        super().__init__(rows)
        self.unchecked = unchecked
        self.sides = sides
        self.decisions = Decisions(sides)

    def rules(self, format: Format, min_confidence: float = SURE) -> Rules:
        """Returns permanent redirects for "nginx", "apache" or "netlify", with no chain or loop.

        Rows below `min_confidence` are left out and counted, as is what the format cannot express.
        """
        return rules_of(self, self.sides, len(self.unchecked), format, min_confidence)

    def apply(self, notes: Notes) -> None:
        """Brings the rows up to date with these decisions."""
        self[:] = [self.decisions.applied(row, notes) for row in self]


def redirects(
    reader: Reader, sides: Sides, filters: Filters, progress: Progress | None
) -> Redirects:
    lacking = {key: page for key, page in sides.old.pages.items() if key not in sides.new.pages}
    if filters:
        ids = ids_ever_passing(reader, filters)
        lacking = {key: page for key, page in lacking.items() if page.id in ids}
    unchecked = {key for key in lacking if may_be_served(sides.new.answers.get(key))}
    found = successions(reader, sides, progress)
    rows = [Redirect(**vars(found[key])) for key in lacking.keys() - unchecked]
    rows.sort(key=lambda row: row.url)
    result = Redirects(rows, sides, sorted(lacking[key].url for key in unchecked))
    result.apply(reader.catalog.notes(PREFIX))
    return result
