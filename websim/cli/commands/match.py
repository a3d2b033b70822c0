from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from websim.cli import options
from websim.cli.messages import counted, say
from websim.cli.output import print_rows
from websim.cli.progress import progress
from websim.cli.status import Status
from websim.index import Index
from websim.search.clones.verdicts import Verdict

_COLUMNS = ("status", "reason", "likeness", "url", "match", "nearest")


@click.command("match")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.pass_index()
@click.option("--own", multiple=True, metavar="DOMAIN", help="A further domain that is exempt.")
@click.option("--only-own", is_flag=True, help="Do not exempt the protected pages' own sites.")
@click.option(
    "--threshold",
    type=float,
    metavar="0..1",
    help="The least likeness of an imitation. [default: 0.45]",
)
@click.option(
    "--evidence",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a picture of each imitation or suspicious page beside its original.",
)
@click.option("--html", type=options.FILE, help="Also write a report with the evidence.")
@click.option(
    "--resume", type=options.FILE, help="Keep verdicts here, and do not judge again what it holds."
)
@click.option("--defang", is_flag=True, help="Print suspects' URLs as hxxps://example[.]org.")
@click.option("--delay", type=float, metavar="SECONDS", help="Between requests to one host.")
@click.option("--allow-post", is_flag=True, help="Let suspects' scripts send POST requests.")
@click.option("--no-sandbox", is_flag=True, help="Fetch URLs even if the browser has no sandbox.")
@options.browser_options
@options.format_option()
def command(sources: tuple[str, ...], index: Index, format_: str, **arguments: Any) -> None:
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
