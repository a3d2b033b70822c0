"""From a page's classified blocks to its main text, language and term counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.languages import detect_language
from websim.indexer.vectors.terms import count_terms

VERSION = 2  # raise it when the same box model gives other terms
_LEAST_ARTICLE = 500  # characters of main text with no block of links between them
_LEAST_CONTENT = 100  # characters of headings and main text; a login form has fewer


@dataclass(frozen=True)
class Text:
    counts: TermCounts
    main_text: str
    language: str
    flags: tuple[str, ...]


def text_of(analysis: Analysis) -> Text:
    model = analysis.layout.model
    classes = _without_teasers(analysis)
    blocks = analysis.blocks.text
    texts = ["\n".join(blocks[i] for i in np.flatnonzero(classes == kind)) for kind in BlockClass]
    content = f"{texts[BlockClass.HEADING]}\n{texts[BlockClass.MAIN_TEXT]}"
    has_content = len(content.encode()) >= _LEAST_CONTENT
    main_text = analysis.main_text if has_content else "\n".join(analysis.blocks.text)
    if not has_content:
        content = "\n".join([model.title, *texts[BlockClass.MAIN_TEXT :], *model.prompts])
        texts = [texts[BlockClass.HEADING], content, *[""] * (len(BlockClass) - 2)]
    language = detect_language(content, model.language)
    flags = () if has_content else ("no_content_block",)
    return Text(count_terms(texts, language), main_text, language, flags)


def _without_teasers(analysis: Analysis) -> NDArray[np.uint8]:
    """The links around an article are about other pages. On a portal they are its content."""
    classes = analysis.classes
    is_main, is_link = classes == BlockClass.MAIN_TEXT, classes == BlockClass.LINKS
    stretches = np.bincount(is_link.cumsum(), analysis.layout.chars * is_main, minlength=1)
    if stretches.max() < _LEAST_ARTICLE:
        return classes
    is_outside = (is_main.cumsum() == 0) | (is_main[::-1].cumsum()[::-1] == 0)
    return np.where(is_link & is_outside, np.uint8(BlockClass.OTHERS), classes)
