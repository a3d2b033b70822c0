"""The rule by which a page has nothing of its own to say beside another. In doubt it has."""

import functools
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import regex
import xxhash
from rapidfuzz import fuzz, process

from websim.core.identity import page_url
from websim.core.page import group_of
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import text_bytes
from websim.search.duplicates.headlines import headline_allows, names_another
from websim.search.duplicates.retouches import Retouch, are_light, retouches_of
from websim.search.duplicates.sentences import Gap, Sentence, gaps_between, sentences_of
from websim.search.duplicates.texts import PageText
from websim.search.overlap.wording import DATE, TIMESTAMP_WORD, folded

Reason = Literal["same_file", "same_text", "retouched", "extract", "overlap"]

_MOST_ADDED, _MOST_ADDED_WORDS = 0.2, 50  # in labels and credits, as a share and in all
_MOST_ASIDE = 0.5  # words of its own beside a short main text, as a share of that, on one site
_MOST_STOCK = 0.5  # of its words, in sentences that its site has on every page
_FEWEST_SAMPLED, _MOST_SAMPLED, _USUAL = 4, 8, 0.75  # pages, and the share with such a sentence
_MOST_TRIMMINGS = 3  # in one place; more are a list or a table
_LONGEST_LABEL = 8  # words
_SIMILAR = 60  # of 100: a sentence is a version of another
_MOST_VERSIONS = 500  # sentences that are searched for it
_CREDIT = regex.compile(
    r"\b(?:(?:re)?print\w*|(?:re)?published|appeared|permission|courtesy|copyright|sources?"
    r"|excerpt|extract|mirror|copy|https?)\b|©"
)
_URL = regex.compile(r"https?://\S+")
_FACTS = regex.compile(r"[\d\p{Sc}\p{Sm}--|]", regex.V1)
_PRICE = regex.compile(r"\p{Sc}\s?\d|\d\s?\p{Sc}")
_ENDS_SENTENCE = regex.compile(r"[.!?。！？][\"'’”»)]*$")


@dataclass(frozen=True, slots=True)
class Facts:
    """What is remembered of each page. It settles most pairs without reading them again."""

    site: str
    headline: str
    language: str
    canonical: str
    lacks_content: bool
    shown: int  # a hash of its title and all its text

    @classmethod
    def of(cls, text: PageText) -> "Facts":
        info, derived = text.info, text.derived
        shown = xxhash.xxh3_64_intdigest(text_bytes("\n".join([info.title, *text.blocks.text])))
        canonical = derived.canonical and page_url(derived.canonical)
        return cls(info.site, text.headline, derived.language, canonical, text.lacks_content, shown)

    def rules_out(self, original: "Facts") -> bool:
        if self.lacks_content or original.lacks_content:
            return self.shown != original.shown
        return self.site == original.site and (
            self.headline != original.headline and names_another(self.headline, original.headline)
        )


class Copies:
    """Keeps the sentences of the last few pages, since one original often has many copies."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._stock = functools.lru_cache(256)(self._stock_of)
        self._sentences = functools.lru_cache(4)(sentences_of)

    def reason(self, page: PageText, original: PageText) -> Reason | None:
        """How `page` repeats `original`, if it has nothing of its own."""
        if page.lacks_content or original.lacks_content:
            return "same_text" if page.is_same_file(original) else None
        is_sibling = page.shares_template(original)
        if not headline_allows(page, original, is_sibling):
            return None
        ours, theirs = self._sentences(page), self._sentences(original)
        last = next((sentence for sentence in reversed(ours) if sentence.is_content), None)
        is_strict = is_sibling and not page.leads_to(original)
        retouches: list[Retouch] = []
        added, aside, stock, is_extract = 0, 0, 0, False
        for gap in gaps_between(ours, theirs):
            aside += sum(each.words for each in gap.ours if each.is_doubtful)
            whole = set()
            trimmings = 0
            for sentence in (each for each in gap.ours if _counts(each, gap, page, is_strict)):
                version = _version_of(sentence, gap.theirs)
                if version is None and not is_sibling and self._is_stock(sentence, page):
                    stock += sentence.words
                elif version is None:
                    trimmings += 1
                    if is_sibling or trimmings > _MOST_TRIMMINGS or not _is_trimming(sentence, gap):
                        return None
                    added += sentence.words
                elif not (sentence is last and _is_cut_from(sentence, version)):
                    edits = retouches_of(sentence.text, version.text, page.derived.language)
                    if edits is None:
                        return None
                    retouches += edits
                    whole.add(version.key)
            lacking = (each for each in gap.theirs if each.is_content and each.key not in whole)
            is_extract |= any(
                is_sibling or not self._is_stock(each, original)
                for each in lacking
                if not (each.is_headline or _is_trimming(each, gap))
            )
        if stock > _MOST_STOCK * len(page.words):
            return None
        if added and added > min(_MOST_ADDED * len(page.words), _MOST_ADDED_WORDS):
            return None
        if aside and page.info.site == original.info.site and aside > _MOST_ASIDE * len(page.words):
            return None
        if retouches and (
            (is_sibling and is_extract) or not are_light(retouches, page, original, is_sibling)
        ):
            return None
        return "extract" if is_extract else "retouched" if retouches else "same_text"

    def _is_stock(self, sentence: Sentence, page: PageText) -> bool:
        """Whether nearly every page of its template has it, as a disclaimer below each article."""
        stock = self._stock(group_of(page.info.site, page.derived.design))
        return sentence.key in stock and not _PRICE.search(sentence.text)

    def _stock_of(self, group: int) -> set[str]:
        sample = list(islice(self._reader.sample(group), _MOST_SAMPLED))
        counts: Counter[str] = Counter()
        for shard, serial in sample if len(sample) >= _FEWEST_SAMPLED else ():
            sentences = sentences_of(PageText(self._reader, shard.info(serial)))
            counts.update({sentence.key for sentence in sentences})
        return {key for key, count in counts.items() if count >= _USUAL * len(sample)}


def _counts(sentence: Sentence, gap: Gap, page: PageText, is_strict: bool) -> bool:
    """A classifier can miss a price, or the date of an event. A moved page may be redated."""
    if not sentence.is_aside:
        return sentence.is_content and not sentence.is_headline
    text = folded(sentence.text)
    marks = "©", "copyright", folded(page.site_name or "©")
    is_notice = any(mark in text for mark in marks) or TIMESTAMP_WORD.search(text)
    return bool(_PRICE.search(text)) or (is_strict and bool(gap.theirs) and not is_notice)


def _version_of(sentence: Sentence, others: list[Sentence]) -> Sentence | None:
    near = others[: _MOST_VERSIONS // 2] + others[_MOST_VERSIONS // 2 :][-_MOST_VERSIONS // 2 :]
    if cut := next((other for other in near if _is_cut_from(sentence, other)), None):
        return cut
    keys = [other.key for other in near]
    found = process.extractOne(sentence.key, keys, scorer=fuzz.ratio, score_cutoff=_SIMILAR)
    return near[found[2]] if found else None


def _is_cut_from(sentence: Sentence, other: Sentence) -> bool:
    start = folded(sentence.text).removesuffix("...").rstrip()
    return sentence.words > _LONGEST_LABEL // 2 and folded(other.text).startswith(f"{start} ")


def _is_trimming(sentence: Sentence, gap: Gap) -> bool:
    """What another design adds: a label such as "Share", a byline, or a line of credit."""
    text = folded(sentence.text)
    if _FACTS.search(DATE.sub("", _URL.sub("", text))):
        return False
    is_label = sentence.words <= _LONGEST_LABEL and not _ENDS_SENTENCE.search(text)
    if gap.is_inside:
        return is_label and not any(each.is_content for each in gap.theirs)
    return is_label or bool(_CREDIT.search(text))
