"""The content of manuals, as their own markup says. websim is not shown that markup."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import saved_capture
from websim.core.boxes import BoxModel
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.core.tree import Mask
from websim.indexer.rendering.estimate.page import estimated

# Each site's content element, as "tag.name". Without one, it is the body. After a minus come the
# bars that such a site has beside its content. `main` is Sphinx's role.
_SPHINX = "div.main"
_CONTENT = {
    "apache2-doc": "div.page-content",
    "cppreference-doc-en-html": "div.content",
    "debian-handbook": "-div.banner -body>p.title -ul.docnav",
    "git-doc": "-div.footer",
    "libeigen3-doc": "div.doc-content",
    "libfftw3-doc": "-div.header",
    "libglib2.0-doc": "-div.footer -table.navigation",
    "libreoffice-help": "div.displayarea",
    "maxima-doc": "-div.header",
    "nodejs-doc": "div.apicontent",
    "openjdk-17-doc": "main.main",
    "postgresql-doc-15": "-div.navheader -div.navfooter",
    "python-django-doc": "div.yui-main",
    "python-pandas-doc": "main.main -div.prev-next-area",
    "python-scipy-doc": "main.main -div.prev-next-area",
    "python-sklearn-doc": "div.sk-page-content -footer.sk-content-footer",
    "qtbase5-doc-html": "div.maincontent",
    "rust-doc": "section.main-content",
    "sqlite3-doc": "-div.nosearch",
}


def content_rules(site: str) -> list[str]:
    return _CONTENT.get(site, _SPHINX).split()


def unrendered(debian: Path, site: str, key: str) -> BoxModel | None:
    try:
        capture = saved_capture(debian / "usr" / "share", key, site)
        return estimated(capture, RenderSettings(), Limits(), selectors=False).model
    except PageError:
        return None


def content_of(site: str, model: BoxModel) -> tuple[Mask, BoxModel] | None:
    """Whether each box is in the content, and the page with the elements that tell it disguised:
    each is a `div` with a meaningless name. None if the page lacks them."""
    boxes, rules = model.boxes, content_rules(site)
    found: dict[bool, Mask] = {side: np.zeros(len(boxes), bool) for side in (False, True)}
    tags, names = list(boxes.tag), list(boxes.names)
    for rule in rules:
        parent, _, step = rule.lstrip("-").rpartition(">")
        tag, _, name = step.partition(".")
        for box in np.flatnonzero(boxes.tagged(tag)).tolist():
            if name in boxes.names[box].split() and parent in ("", boxes.tag[boxes.parent[box]]):
                found[rule[0] != "-"][box] = True
                tags[box] = tag if tag in ("table", "ul", "p") else "div"
                names[box] = f"x{zlib.crc32(rule.encode())}"
    if not (found[True].any() or (rules[0][0] == "-" and found[False].any())):
        return None
    inside = boxes.tree.within(found[True]) if found[True].any() else np.ones(len(boxes), bool)
    disguised = replace(model, boxes=replace(boxes, tag=tags, names=names))
    return inside & ~boxes.tree.within(found[False]), disguised
