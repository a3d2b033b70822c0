"""What a build did, on stderr."""

from websim.cli.messages import counted, say
from websim.indexer.build.report import Report

_EXAMPLES = 3  # of each reason


def print_summary(report: Report) -> None:
    indexed = report.added + report.updated
    others = {
        "of them updated": report.updated,
        "unchanged": report.unchanged,
        "gone": report.gone,
        "skipped": sum(report.skipped.values()),
        "failed": sum(report.failed.values()),
    }
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    if report.pending:
        say(f"Would render {counted(report.pending, 'page')}{rest}.")
    else:
        say(f"Indexed {counted(indexed, 'page')} in {report.seconds:,.1f} s{rest}.")

    for status, reasons in (("failed", report.failed), ("skipped", report.skipped)):
        for reason, count in reasons.items():
            say(f"  {count:,} {status}: {reason}")
            examples = [p for p in report.problems if (p.status, p.reason) == (status, reason)]
            for problem in examples[:_EXAMPLES]:
                say(f"      {problem.url}: {problem.detail}")
    if report.resources:
        say(
            f"  {counted(report.resources, 'picture')} taken for resources of the saved pages: to "
            "index screenshots, name them, or a folder that holds no HTML page"
        )
    if wordless := report.flags.get("wordless"):
        say(f"  {wordless:,} with no words read (flag `wordless`): they are found by look alone")
    if unread := report.flags.get("no_ocr"):
        say(f"  {unread:,} need the extra `ocr` (flag `no_ocr`): install it, and index them again")
    if unrendered := report.flags.get("unrendered"):
        say(f"  {unrendered:,} without a look (flag `unrendered`): leave out --no-render to add it")
    if unstyled := report.flags.get("unstyled"):
        say(f"  {unstyled:,} rendered without their CSS (flag `unstyled`): their look means little")
    if truncated := report.flags.get("truncated"):
        say(f"  {truncated:,} captured only in part (flag `truncated`)")
    if incomplete := report.flags.get("incomplete"):
        say(f"  {incomplete:,} lack content that they asked for (flag `incomplete`): see `inspect`")
