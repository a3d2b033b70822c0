"""What a sentence encoder adds: translations, and the same topic."""

from functools import partial

import numpy as np

from benchmarks import corpora
from benchmarks.quality.measures import Scores
from benchmarks.quality.report import Inputs, indexed, table
from websim.core.page import Page

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_HANDBOOK, _ENGLISH = "debian-handbook", "en-US"
_TRANSLATIONS = 500  # drawn from all languages
_METHODS = {
    "Text": {"vis_power": 0},
    "Meaning, `-M 0 -N 0 -E 1`": {"text_power": 0, "vis_power": 0, "meaning_power": 1},
    "Both, `-N 0 -E 1`": {"vis_power": 0, "meaning_power": 1},
}


def translations_and_topics(inputs: Inputs) -> tuple[list[list[object]], str]:
    first, same_topic = _translations(inputs), _topics(inputs)
    count = len(first["Text"].rows)
    header = ["Method", f"English original first, {count} pages", "Same topic, precision at 9"]
    lines = [[n, first[n].with_interval(), same_topic[n].with_interval()] for n in _METHODS]
    return [], table(header, lines)


def _translations(inputs: Inputs) -> dict[str, Scores]:
    """A page counts as translated if its main text is detected as another language."""
    root, files = inputs.debian / "usr" / "share", corpora.site_files(inputs.debian, _HANDBOOK)
    english = [key for key in files if f"/{_ENGLISH}/" in key]
    others = [key for key in files if key not in english][:_TRANSLATIONS]
    reads = {
        k: partial(corpora.saved_capture, root, k, _HANDBOOK) for k in sorted(english + others)
    }
    inputs.cache.render(inputs.renderer, "translations", reads)

    def pages(keys: list[str]) -> list[Page]:
        return [page for key in keys if (page := inputs.cache.page("translations", key))]

    translated = [page for page in pages(others) if page.derived.language != "en"]
    with indexed(pages(english) + translated) as index:
        index.rebuild(encoder=ENCODER)
        originals = {"url_prefix": str(root / english[0]).rpartition("/")[0] + "/"}
        found = {}
        for name, scoring in _METHODS.items():
            best = (index.similar(p.info.id, k=1, **originals, **scoring) for p in translated)
            names = [hits[0].url.rpartition("/")[2] if hits else "" for hits in best]
            wanted = [page.info.url.rpartition("/")[2] for page in translated]
            found[name] = Scores(np.array(names) == np.array(wanted))
    return found


def _topics(inputs: Inputs) -> dict[str, Scores]:
    rows = corpora.labels(inputs.data, "topics-2017")
    pages = [(inputs.cache.page("topics-2017", row["id"]), row["topic"]) for row in rows]
    topic = {page.info.id: name for page, name in pages if page}
    with indexed(page for page, _ in pages if page) as index:
        index.rebuild(encoder=ENCODER)

        def precision(page: str, scoring: dict[str, int]) -> float:
            return (
                sum(topic[hit.id] == topic[page] for hit in index.similar(page, k=9, **scoring)) / 9
            )

        return {n: Scores(np.array([precision(p, s) for p in topic])) for n, s in _METHODS.items()}
