"""What the shipped model calls `placeholder` among real pages that it was not trained on."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import corpora
from benchmarks.quality.report import Inputs, table
from websim.core.boxes import BoxModel
from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.core.kinds import PageKind
from websim.core.settings import Limits, RenderSettings
from websim.indexer.kinds.model import kind_of
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.segmentation.layout import Layout

# Debian package: its stock page under usr/share.
STOCK_PAGES = {
    "nginx-common": "nginx/html/index.html",
    "apache2-data": "apache2/default-site/index.html",
    "lighttpd": "lighttpd/index.html",
    "caddy": "caddy/index.html",
    "tomcat10": "tomcat10-root/default_root/index.html",
    "jetty9": "jetty9/default-root/index.html",
    "mini-httpd": "mini-httpd/html/index.html",
    "yaws": "yaws/www/index.html",
    "ocsigenserver": "ocsigenserver/index.html",
    "cl-hunchentoot": "common-lisp/source/hunchentoot/www/index.html",
}
_SHORTEST = 100  # pages of each manual, which are the likeliest to pass for placeholders
_SITE = "https://www.example.org/"


def unrendered(capture: Capture) -> BoxModel | None:
    """As with `--no-render`. None for a page that is skipped, as a plain error page is."""
    try:
        return estimated(capture, RenderSettings(), Limits(), selectors=False).model
    except PageError:
        return None


def shortest_pages(debian: Path, site: str) -> Iterator[tuple[str, Layout]]:
    """Of a manual, unrendered. Its sample, which the trees learn from, is left out."""
    root, keys = debian / "usr" / "share", corpora.site_files(debian, site)[corpora.SAMPLE :]
    for key in sorted(keys, key=lambda key: (root / key).stat().st_size)[:_SHORTEST]:
        if model := unrendered(corpora.saved_capture(root, key, site)):
            yield key, Layout(model)


def stock_pages(inputs: Inputs) -> str:
    """Packages that are not unpacked are left out."""
    root = inputs.debian / "usr" / "share"
    reads = {
        package: partial(corpora.saved_capture, root, path, package)
        for package, path in STOCK_PAGES.items()
        if (root / path).is_file()
    }
    inputs.cache.render(inputs.renderer, "stock", reads)
    rows: list[list[object]] = []
    for package, read in reads.items():
        models = inputs.cache.model("stock", package), unrendered(read())
        kinds = [kind_of(Layout(m), url) if m else "skipped" for m in models for url in ("", _SITE)]
        rows.append([package, *kinds])
    header = ["Stock page", "As a file", "Under a URL", "Unrendered file", "Unrendered URL"]

    found = [
        PageKind.PLACEHOLDER in {kind_of(layout, url) for url in ("", _SITE + key)}
        for site in corpora.HELD_OUT_SITES
        for key, layout in shortest_pages(inputs.debian, site)
    ]
    wrong = (
        f"Of the {len(found)} shortest pages of ten manuals, {sum(found)} are called placeholders."
    )
    return f"{table(header, rows)}\n\n{wrong}"
