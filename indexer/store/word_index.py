"""What a search by words reads: the text of some rows as tokens, and each word's postings.

The tokens serve as the words' positions and as the text of snippets. A link's words are posted
beside the page that has the link, and are led to its target when a query comes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.uint32]

# A posting is a page or a link, and two levels: how much the word counts in content and in names.
LEVEL_BITS = 7
LEAST_WEIGHT, LEVEL_STEP = 0.004, 1.09
LEVELS = np.append([0], LEAST_WEIGHT * LEVEL_STEP ** np.arange((1 << LEVEL_BITS) - 1))
SKETCH_SIZE = 8
LONGEST_WORD = 100


@dataclass(frozen=True)
class WordIndex:
    """Each `*_starts` cuts the array after it into runs."""

    text_starts: Numbers  # by page
    texts: Numbers  # tokens; those below len(Role) begin a line
    token_starts: Numbers
    tokens: NDArray[np.uint8]
    language: NDArray[np.bytes_]  # by page
    digest: NDArray[np.uint64]  # by page, of its content
    sketch: NDArray[np.uint8]  # (pages, SKETCH_SIZE)

    keys: NDArray[np.uint64]  # ascending; see `keys_of`
    key_words: Numbers  # a word is of one language
    posting_starts: Numbers  # by word
    postings: Numbers
    holder_starts: Numbers  # by word
    holders: Numbers  # the tokens that have it, each doubled, plus 1 if it stands by itself
    length_starts: Numbers  # by a number of letters
    spellings: NDArray[np.uint8]  # the words of that length, end to end

    link_targets: NDArray[np.uint64]  # by link, which is a target with some words
    source_starts: Numbers
    sources: NDArray[np.uint16]  # the pages that have it

    def tokens_with(self, word: int) -> Iterator[str]:
        for token in (self.holders[slice(*self.holder_starts[word : word + 2])] >> 1).tolist():
            yield self.tokens[slice(*self.token_starts[token : token + 2])].tobytes().decode()
