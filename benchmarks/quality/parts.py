"""Search by a part: forms of one type on other sites, and a card's siblings."""

import re
import time
import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np

import websim
from benchmarks import corpora
from benchmarks.quality.measures import Scores
from benchmarks.quality.report import Inputs, indexed, table
from websim.core.boxes import BoxModel
from websim.core.identity import normal_url
from websim.core.packing import unpack
from websim.core.page import Page
from websim.core.selectors import Selectors
from websim.indexer.derive import derive
from websim.indexer.parts.extraction import parts_of
from websim.indexer.parts.marks import Marks
from websim.search.layout.parts import region_of

_TYPES = ("login", "search", "registration", "password/login recovery", "contact/comment")
_TYPES += ("join mailing list",)
_LEAST_CARDS, _MOST_CARDS, _LEAST_CHARS = 5, 60, 30
_SAME_BOX = 0.8  # intersection over union
Box = tuple[float, ...]


def forms_and_cards(inputs: Inputs) -> tuple[list[list[object]], str]:
    lines = [*_forms(inputs), *_cards(inputs)]
    figures = table(["Measure", "Queries", "All sites", "Held-out sites"], lines)
    return [], f"{figures}\n\n{_cost(inputs)}"


def _line(name: str, found: list[tuple[str, float]]) -> list[object]:
    """Half of the sites are held out."""
    values = np.array([value for _, value in found])
    held_out = np.array([zlib.crc32(site.encode()) % 2 == 0 for site, _ in found])
    return [name, len(found), *(Scores(v).with_interval() for v in (values, values[held_out]))]


def _overlap(a: Box, b: Box) -> float:
    sides = [min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / max(a[2] * a[3] + b[2] * b[3] - shared, 1)


def _forms(inputs: Inputs) -> Iterator[list[object]]:
    """A hit is right if it is a labelled form of that type.

    The set gives a third of its forms no label. One measure counts those as wrong, and one passes
    over them. Any other part is wrong in both.
    """
    corpora.render_archived(inputs.cache, inputs.renderer, inputs.data, "forms")
    pages = {page.info.url: page for page in inputs.cache.pages(["forms"])}
    forms: dict[str, list[tuple[str, str, Box]]] = {url: [] for url in pages}
    hidden = 0
    for row in corpora.label_rows(inputs.data, "forms"):
        url = normal_url(row["url"])
        try:
            marks = Marks(unpack(BoxModel, pages[url].rendering.box_model))
            box = region_of(marks, row["selector"]).rectangle
        except (KeyError, websim.UsageError):
            hidden += row["form_type"] in _TYPES
        else:
            forms[url].append((row["selector"], row["form_type"], box))

    def is_right(hit: websim.Hit, wanted: str) -> bool:
        assert hit.box
        return any(t == wanted and _overlap(b, hit.box) > _SAME_BOX for _, t, b in forms[hit.url])

    def is_unlabelled(hit: websim.Hit) -> bool:
        is_the_sets = re.fullmatch(r"#f\d+", hit.selector or "")
        return bool(is_the_sets) and all(hit.selector[1:] not in s for s, _, _ in forms[hit.url])

    found, judged = [], []
    with indexed(pages.values()) as index:
        index.rebuild(parts=True)
        for url, own in forms.items():
            site = pages[url].info.site
            for selector, wanted, _ in own:
                if wanted in _TYPES:
                    hits = index.similar(url, part=selector, exclude_site=site, k=30)
                    known = [hit for hit in hits if not is_unlabelled(hit)]
                    for scores, ten in ((found, hits[:10]), (judged, known[:10])):
                        scores.append((site, sum(is_right(hit, wanted) for hit in ten) / 10))
    yield _line(f"Forms of the same type, precision at 10 ({hidden} do not show)", judged)
    yield _line("The same, with forms that have no label counted as wrong", found)


def _siblings(page: Page) -> list[tuple[str, Box]]:
    """The largest run of siblings with one tag and class, each with a link and text."""
    model = unpack(BoxModel, page.rendering.box_model)
    marks, boxes = Marks(model), model.boxes
    chars, links = marks.totals(marks.chars), marks.tree.totals(boxes.link)
    pieces = marks.totals(marks.starts_piece)
    groups: dict[tuple[int, str, str], list[int]] = {}
    for box in np.flatnonzero((chars >= _LEAST_CHARS) & (links > 0) & (pieces > 2)).tolist():
        if boxes.names[box] and boxes.tag[box] != "p":
            key = int(boxes.parent[box]), boxes.tag[box], boxes.names[box]
            groups.setdefault(key, []).append(box)
    fitting = [group for group in groups.values() if _LEAST_CARDS <= len(group) <= _MOST_CARDS]
    selectors = Selectors(model)
    cards = max(fitting, key=lambda group: chars[group].sum(), default=[])
    return [(s, marks.element(box).rectangle) for box in cards if (s := selectors.of(box))]


def _cards(inputs: Inputs) -> Iterator[list[object]]:
    rows = corpora.labels(inputs.data, "wcxb")
    ids = [row["id"] for row in rows if row["page_type"] in ("listing", "collection")]
    pages = [page for key in ids if (page := inputs.cache.page("wcxb", key))]
    found: dict[str, list[tuple[str, float]]] = {"as many": [], "twice as many": []}
    with indexed(pages) as index:
        index.rebuild(parts=True)
        for page in pages:
            if len(cards := _siblings(page)) < _LEAST_CARDS:
                continue
            selector, _ = cards.pop(len(cards) // 2)
            hits = index.similar(page.info.id, part=selector, k=2 * len(cards))
            for times, results in enumerate(found.values(), 1):
                own = [h.box or () for h in hits[: times * len(cards)] if h.id == page.info.id]
                seen = Counter(any(_overlap(box, o) > _SAME_BOX for o in own) for _, box in cards)
                results.append((page.info.site, seen[True] / len(cards)))
    for name, results in found.items():
        yield _line(f"A card's siblings found, in {name} hits as it has siblings", results)


def _cost(inputs: Inputs) -> str:
    seconds, stored, count = np.zeros(2), np.zeros(2), 0
    pages = list(inputs.cache.pages(["news-2023"], one_in=4))
    for page in pages:
        model, start = unpack(BoxModel, page.rendering.box_model), time.process_time()
        derive(model, page.rendering.screenshot)
        middle = time.process_time()
        count += len(parts_of(model))
        seconds += middle - start, time.process_time() - middle
    with indexed(pages) as index:
        stored[0] = index.info().disk_bytes
        index.rebuild(parts=True)
        index.compact()
        stored[1] = index.info().disk_bytes
    return (
        f"On {len(pages)} news pages, with {count / len(pages):.0f} parts each, `--parts` adds "
        f"{1000 * seconds[1] / len(pages):.0f} ms of CPU a page to the "
        f"{1000 * seconds[0] / len(pages):.0f} ms after rendering, and "
        f"{stored[1] / stored[0] - 1:.0%} to the disk."
    )
