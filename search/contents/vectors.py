"""An index's vectors as matrices, whose products are the scores."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from websim.search.engine.query import Filters
from websim.search.engine.searcher import Moment


@dataclass(frozen=True)
class Vectors:
    """A row for each latest capture. `text @ text.T` is Text_Sim, `visual @ visual.T` Vis_Sim."""

    ids: list[str]
    urls: list[str]
    text: scipy.sparse.csr_array
    visual: NDArray[np.float32]
    terms: NDArray[np.uint64]  # the hash of each column of `text`


def latest_vectors(moment: Moment) -> Vectors:
    chosen, view = moment.chosen(Filters()), moment.view
    infos, text = moment.infos(chosen), scipy.sparse.csr_array(view.text.vectors(chosen))
    held = np.unique(text.indices)  # not the terms of earlier or removed captures
    visual = view.factor("vis").vectors(chosen)
    ids, urls = [info.id for info in infos], [info.url for info in infos]
    return Vectors(ids, urls, text[:, held], visual, view.text.terms[held])
