"""`match`."""

from collections import Counter
from contextlib import closing
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import Status, counted, say
from websim.cli.options import flag, option
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.index import Index
from websim.search.clones.verdicts import Verdict

_COLUMNS = ("status", "reason", "likeness", "url", "match", "nearest")


@click.command
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.pass_index()
@option("--own DOMAIN", "A further domain that is exempt.", multiple=True)
@flag("--only-own", "Do not exempt the protected pages' own sites.")
@option("--threshold 0..1", "The least likeness of an imitation. [default: 0.45]", float)
@option(
    "--evidence DIR",
    "Write a picture of each imitation or suspicious page beside its original.",
    options.FOLDER,
)
@option("--html", "Also write a report with the evidence.", options.FILE)
@option("--resume", "Keep verdicts here, and do not judge again what it holds.", options.FILE)
@flag("--defang", "Print suspects' URLs as hxxps://example[.]org.")
@option("--delay SECONDS", "Between requests to one host.", float)
@flag("--allow-post", "Let suspects' scripts send POST requests.")
@flag("--no-sandbox", "Fetch URLs even if the browser has no sandbox.")
@options.browser_options
@options.format_option()
def match(sources: tuple[str, ...], index: Index, format_: str, **arguments: Any) -> None:
    """Say which indexed page, if any, each suspect imitates.

    A SOURCE is a page or a screenshot, a folder of either, an archive, a URL, a list of URLs, or -
    for stdin. URLs are fetched. Pages that end up on a protected page's own site are exempt. The
    exit status is 4 if there is an imitation, else 3 if a suspect was not judged.
    """
    statuses: Counter[str] = Counter()

    def tallied(verdict: Verdict) -> Verdict:
        statuses[verdict.status] += 1
        return verdict

    with (
        progress("Matching", beside_results=True) as report,
        closing(index.match(*sources, progress=report, **arguments)) as verdicts,
    ):
        columns = _COLUMNS + ("evidence",) * bool(arguments["evidence"])
        print_rows(map(tallied, verdicts), format_, Verdict, columns)
    if arguments["html"]:
        say(f"Wrote {arguments['html']}.")
    counts = ", ".join(f"{status} {count:,}" for status, count in statuses.most_common())
    say(f"{counted(statuses.total(), 'suspect')}: {counts}.")
    if statuses["imitation"]:
        Status.IMITATION_FOUND.exit()
    if statuses["failed"] or statuses["challenge"] or statuses["skipped"]:
        Status.SOME_PAGES_FAILED.exit()
