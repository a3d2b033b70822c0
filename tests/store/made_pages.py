"""Synthetic finished pages, for tests that need many and no browser."""

import hashlib

import numpy as np

from websim.core.blocks import BlockClass
from websim.core.packing import serialize
from websim.core.page import Derived, Page, PageInfo, Rendering, TermCounts
from websim.indexer.derive import Recipe
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST

CLASSES = len(BlockClass)
MODEL = Recipe().versions.model


def term_counts(counts):
    """From {word: count in Main Text} or {word: one count for each class}."""
    hashed = {
        int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest()): word
        for word in counts
    }
    terms = sorted(hashed)
    table = np.zeros((len(terms), CLASSES), np.uint16)
    for row, term in enumerate(terms):
        count = counts[hashed[term]]
        table[row, BlockClass.MAIN_TEXT if np.isscalar(count) else slice(None)] = count
    return TermCounts(np.array(terms, np.uint64), table, [hashed[term] for term in terms])


def made_look(template, variant=0, spread=0.5):
    look = np.random.default_rng([1, template]).random(LATEST.size) ** 3
    look += spread * np.random.default_rng([2, variant]).random(LATEST.size) ** 6
    lengths = np.sqrt(np.add.reduceat(look**2, LATEST.starts))
    return (look / np.repeat(lengths, LATEST.sizes)).astype(np.float16)


def made_counts(seed, topics=12):
    """Common words, a topic's words, and a few of the page's own, across all classes."""
    rng = np.random.default_rng([3, seed])
    words = [f"common{n}" for n in rng.zipf(1.4, 25) % 300]
    words += [f"topic{seed % topics}x{n}" for n in rng.zipf(1.3, 20) % 60]
    words += [f"own{seed}x{n}" for n in range(3)]
    counts = rng.poisson((0.2, 1.2, 0.3, 0.3, 0.05, 0.1), (len(words), CLASSES))
    return term_counts({w: row for w, row in zip(words, counts, strict=True) if row.any()})


def made_page(number, at=0, seed=None, counts=None, look=None, model=MODEL, **facts):
    seed = number if seed is None else seed
    site = facts.pop("site", f"site{number % 7}.example")
    image_share = facts.pop("image_share", (seed % 10) / 10)
    boxes = serialize({"seed": seed, "generator": facts.pop("generator", "")})
    info = PageInfo(
        **{
            "url": f"https://{site}/{number}",
            "captured_at": at,
            "title": f"Page {number}",
            "site": site,
            "source": "made",
            "digest": f"digest{seed}",
            "flags": ("unstyled",) if seed % 5 == 0 else (),
            **facts,
        }
    )
    derived = Derived(
        model=model,
        counts=made_counts(seed) if counts is None else term_counts(counts),
        look=made_look(number % 7, seed) if look is None else look,
        main_text=f"The text of {seed}",
        language="en",
        blocks=b"blocks",
        image_share=image_share,
    )
    rendering = Rendering(boxes, b"\xff\xd8picture", (f"https://{site}/",))
    return Page(info, rendering, derived)


def made_store(path, *batches, shards=None):
    """Each batch is a build of its own."""
    store = Store.open(path, create=True, shards=shards)
    for batch in batches:
        with Writer(store) as writer:
            writer.add(batch)
    return store
