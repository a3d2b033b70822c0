"""Pages of the same type in `webkb`, by text and by links."""

import numpy as np

from benchmarks import corpora
from benchmarks.quality.measures import Scores
from benchmarks.quality.report import Inputs, indexed, table
from websim.core.identity import normal_url

_TUNED_ON = "cornell"
_METHODS = {
    "Text alone": {"vis_power": 0},
    "Text and look": {"vis_power": 1},
    "Text and links, `-N 0 -L 1`": {"vis_power": 0, "link_power": 1},
    "All three, `-L 1`": {"link_power": 1},
}


def same_type(inputs: Inputs) -> tuple[list[list[object]], str]:
    corpora.render_archived(inputs.cache, inputs.renderer, inputs.data, "webkb")
    types = {normal_url(r["url"]): r["group"] for r in corpora.label_rows(inputs.data, "webkb")}
    lines = []
    with indexed(inputs.cache.pages(["webkb"])) as index:
        queries = [u for u, t in types.items() if t not in ("other", "department") and u in index]
        held_out = np.array([_TUNED_ON not in url for url in queries])
        for name, scoring in _METHODS.items():
            hits = [index.similar(url, **scoring) for url in queries]
            right = np.array(
                [
                    sum(types.get(hit.url) == types[url] for hit in own) / 10
                    for url, own in zip(queries, hits, strict=True)
                ]
            )
            lines.append([name, *(Scores(r).with_interval() for r in (right, right[held_out]))])
    header = ["Precision at 10", f"All {len(queries)} queries", f"{held_out.sum()} held out"]
    return [], table(header, lines)
