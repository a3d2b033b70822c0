"""Whether two headlines can stand over one text."""

import regex

from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.words import split_words
from websim.search.duplicates.retouches import is_plain
from websim.search.duplicates.texts import PageText
from websim.search.overlap.wording import folded, plain

_LEAST_RETITLED, _LEAST_RETITLED_SHARE = 50, 0.3  # words, and their share of the original
_VERSION = r"(?:(?:re)?print|excerpt|extract)[\w -]*"
_VERSION_LABEL = regex.compile(rf"(?i)^{_VERSION}: | (?:\(|[-–—|] ){_VERSION}\)?$")
_KICKER = regex.compile(r"^\p{L}+: ")  # such as "Report: "
_CODE = regex.compile(r"[\d=<>+*/%^~]|\w(?:_|::|\.)\w")


def names_another(headline: str, original: str) -> bool:
    """Whether it has a number or a piece of code that the original's headline lacks."""
    ours, theirs = (
        {word.strip(".,:;()") for word in folded(h).split()} for h in (headline, original)
    )
    return any(map(_CODE.search, ours - theirs))


def headline_allows(page: PageText, original: PageText, is_sibling: bool) -> bool:
    """A new headline is a reprint's only in another template, over an article that it is about."""
    ours, theirs = (_VERSION_LABEL.sub("", text.headline) for text in (page, original))
    if is_sibling:
        a, b = (set(text.title.split()) for text in (page, original))
        return ours.split() == theirs.split() and (a <= b or b <= a)
    if plain(ours) == plain(theirs):
        return True
    # A page that holds many others, such as a blog's front page, stands for none of them.
    if original.share_in(page) < _LEAST_RETITLED_SHARE or names_another(ours, theirs):
        return False
    if plain(_KICKER.sub("", theirs)) == plain(ours) or ours in original.blocks.text:
        return True
    # One word swapped or left out makes another subject.
    new, old = page.subject - original.subject, original.subject - page.subject
    known = original.subject | original.vocabulary | function_words(page.derived.language)
    words = regex.findall(r"\w+", _KICKER.sub("", ours))
    return (
        len(page.words) >= _LEAST_RETITLED
        and bool(new)
        and (not old or (len(new | old) > 2 and page.is_about_subject))
        and all(is_plain(word) or known.issuperset(split_words(word)) for word in words)
    )
