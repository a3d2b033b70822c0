"""Puts an article from a page's JSON where the page's scripts would have put it."""

import html
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from websim.core.settings import Limits
from websim.indexer.rendering.estimate.embedded import Article
from websim.indexer.rendering.markup_limits import check_markup

_MOUNTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [data-reactroot]",
    "article, main, [role=main], #content, #main",
)
_SENTENCE = re.compile(r"[^.!?。！？]*+[.!?。！？]*+\s*+")
_NO_LETTER = re.compile(r"[\W_]+")
_SHORTEST_REPEAT = 20  # letters; a shorter sentence may be shown by chance
_MOST_MOUNTS = 20


def mount(
    article: Article, tree: LexborHTMLParser, laid_out: set[int], shown: str, limits: Limits
) -> bool:
    """Adds what the page does not show yet, unless that is no more than it shows of the article.

    `laid_out` has the `mem_id` of each element that shows, and `shown` is the page's text.
    """
    shown = _letters(shown)
    lacks_title = article.title and not any(h1.mem_id in laid_out for h1 in tree.css("h1"))
    markup = f"<h1>{html.escape(article.title)}</h1>" if lacks_title else ""
    markup = f"<article>{article.html if '<h1' in article.html else markup + article.html}"
    check_markup(markup, limits)
    fragment = LexborHTMLParser(markup)
    fragment.strip_tags(["script", "style", "meta", "base", "link", "title"])
    content = fragment.css_first("article")
    if content is None or tree.body is None or not _without_repeats(content, shown):
        return False
    if (empty := _empty_mount(tree, laid_out)) is not None:
        empty.insert_child(content)
    elif (before := _place(article.script, tree, laid_out)) is not None:
        before.insert_after(content)
    elif (footer := tree.css_first("body > footer")) is not None:
        footer.insert_before(content)
    else:
        tree.body.insert_child(content)
    return True


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text).lower()


def _without_repeats(content: LexborNode, shown: str) -> bool:
    """Takes out the sentences that the page shows. Returns whether most of the text is left."""
    size = _SHORTEST_REPEAT
    seen = {shown[at : at + size] for at in range(len(shown))}

    def is_shown(text: str) -> bool:
        letters = _letters(text)
        starts = range(len(letters) - size + 1)
        return bool(starts) and all(letters[at : at + size] in seen for at in starts)

    whole = len(content.text())
    for node in [node for node in content.traverse(include_text=True) if node.is_text_node]:
        sentences = _SENTENCE.findall(node.text_content or "")
        if len(kept := [each for each in sentences if not is_shown(each)]) < len(sentences):
            node.replace_with("".join(kept) or " ")
    return 2 * len(content.text()) > whole


def _empty_mount(tree: LexborHTMLParser, laid_out: set[int]) -> LexborNode | None:
    for selector in _MOUNTS:
        for node in tree.css(selector)[:_MOST_MOUNTS]:
            if node.mem_id in laid_out and len(node.text(strip=True)) < _SHORTEST_REPEAT:
                return node
    return None


def _place(script: LexborNode, tree: LexborHTMLParser, laid_out: set[int]) -> LexborNode | None:
    """What the article is to follow. Scripts at the end of the body say nothing of their place."""
    for node in (script, tree.css_first(":not(header) > h1")):
        parent = node.parent if node is not None else None
        is_loose = node is script and parent is not None and parent.tag in ("body", "footer")
        if parent is not None and parent.mem_id in laid_out and not is_loose:
            return node
    return None
