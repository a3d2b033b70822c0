"""An inspection as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from websim.core.blocks import BlockClass
from websim.core.boxes import BoxModel
from websim.reports.templates import render

if TYPE_CHECKING:
    from websim.search.inspection.inspecting import Inspection

_MAX_RUNS = 20_000  # of text below the first screen; many more make a browser slow
_MARGIN = 24


def inspection_page(inspection: Inspection, model: BoxModel) -> str:
    """Below the screenshot, the page's text is drawn in its place."""
    jpeg = inspection.screenshot()
    screenshot_height = model.height if jpeg else 0
    bottom = max((block.y + block.height + _MARGIN for block in inspection.blocks), default=0)
    return render(
        "inspection_page.html",
        page=inspection,
        model=model,
        jpeg=jpeg,
        classes=[kind.key for kind in BlockClass],
        page_height=max(model.height, bottom),
        runs_below=np.flatnonzero(model.runs.rect[:, 1] >= screenshot_height)[:_MAX_RUNS],
    )
