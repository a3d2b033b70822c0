"""Synthetic moves of real sites, in which each page's successor is known.

A move takes some of a site's pages, gives them other URLs, and withholds, merges, copies, renames
and edits them, each at a rate of its own. Edits change the term counts, and no HTML.
"""

import functools
import zlib
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.redirects.sites import Site, SitePage
from websim.core.arrays import among, distinct
from websim.core.blocks import BlockClass
from websim.core.page import Links, PageInfo
from websim.indexer.links import link_key
from websim.indexer.store.records import Features
from websim.search.answers import OK, Answer
from websim.search.sides import Side, Sides
from websim.search.successors.profiles import words_of

_SCHEMES = ("same", "folders", "regrouped", "flat", "prefixed", "titles", "dated", "ids", "foreign")


@dataclass(frozen=True)
class Move:
    site: Site
    kind: str
    sides: Sides
    features: dict[tuple[str, int], Features]  # by URL and time
    right: dict[str, set[str | None]]  # by address; pages whose fate is not known are left out

    def read(self, page: PageInfo) -> Features:
        return self.features[page.url, page.captured_at]

    @property
    def lacking(self) -> list[str]:
        return sorted(self.sides.old.pages.keys() - self.sides.new.pages.keys())


class _Mover:
    def __init__(self, site: Site, seed: int) -> None:
        self.site, self.rng = site, np.random.default_rng([zlib.crc32(site.name.encode()), seed])

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def happens(self, rate: float) -> bool:
        return bool(self.rng.random() < rate)

    def word(self) -> str:
        return "".join(chr(97 + byte % 26) for byte in self.rng.bytes(self.rng.integers(4, 9)))

    def terms(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        counts = np.zeros((count, len(BlockClass)), np.uint16)
        counts[:, BlockClass.MAIN_TEXT] = self.rng.integers(1, 4, count)
        return self.rng.integers(1 << 63, size=count, dtype=np.uint64), counts

    def edited(self, page: SitePage, share: float, growth: float = 1.0) -> SitePage:
        """That share of its words gives way to text in the site's manner, on no page's subject."""
        own, other = page.features, self.pick(*self.site.new).features
        salt = self.rng.integers(1 << 63, dtype=np.uint64)
        terms = np.where(
            among(other.terms, self.site.common_terms), other.terms, other.terms ^ salt
        )
        rate = min(share * growth * own.counts.sum() / max(other.counts.sum(), 1), 1)
        noise = self.rng.normal(size=len(own.meaning)) * share / max(len(own.meaning), 1) ** 0.5
        features = replace(
            own,
            counts=self.rng.binomial(own.counts, 1 - share),
            meaning=_unit(own.meaning + noise),
            links=replace(own.links, targets=self.some(own.links.targets, 1 - share)),
        )
        return _with(replace(page, features=features), terms, self.rng.binomial(other.counts, rate))

    def some(self, values: np.ndarray, share: float) -> np.ndarray:
        return values[self.rng.random(len(values)) < share]

    def renamed(self, page: SitePage) -> SitePage:
        """A word of its file's name goes or comes, and often in its title too."""
        folder, slash, file = page.path.rpartition("/")
        words = words_of(file.removesuffix(".html")) or ["page"]
        lost, gained = self.pick(*words, ""), self.pick(self.word(), self.word(), "")
        if self.happens(0.3):
            return replace(page, path=f"{folder}{slash}{self.word()}", title=self.word())
        name = "-".join(filter(None, [*(w for w in words if w != lost), gained])) or self.word()
        title = " ".join([gained, *(word for word in words_of(page.title) if word != lost)])
        return replace(page, path=folder + slash + name, title=self.pick(title, title, page.title))

    def with_variants(self, *sides: dict[str, SitePage]) -> set[str]:
        """Near copies of one text, as of a product in several colours or a manual in several
        versions. Returns the names of those that differ in nothing but their folder."""
        names, equal = sorted(sides[0].keys() & sides[1].keys()), set()
        in_folder, numbered = self.happens(0.45), self.happens(0.5)
        in_title = self.happens(0.3 if in_folder else 0.9)
        tags = [str(n + 11) if numbered else self.word() for n in range(self.pick(2, 2, 3, 6))]
        for name in self.rng.permutation(names)[: 20 if in_folder else self.pick(1, 3, 10)]:
            originals = [side.pop(name) for side in sides]
            is_equal = in_folder and not in_title and self.happens(0.5)
            for tag in tags:
                own = self.terms(0 if is_equal else self.pick(1, 3, 10, 30))
                equal |= {name + tag} if is_equal else set()
                for side, page in zip(sides, originals, strict=True):
                    stem = page.path.removesuffix(".html")
                    path = f"{tag}/{stem}" if in_folder else f"{stem}-{tag}"
                    title = f"{tag} {page.title}" if in_title else page.title
                    side[name + tag] = _with(replace(page, path=path, title=title), *own)
        return equal

    def paths(self, pages: dict[str, SitePage], scheme: str) -> dict[str, str]:
        other, found = functools.cache(lambda _: self.word()), {}
        for (name, page), number in zip(pages.items(), self.rng.permutation(9000), strict=False):
            folder, _, file = page.path.removesuffix(".html").rpartition("/")
            slug = "-".join(words_of(page.title.split(" — ")[0])[:8])
            found[name] = {
                "same": page.path,
                "folders": f"{other(folder)}/{file}/",
                "regrouped": f"{other(str(number % 4))}/{file}.html",
                "flat": f"{folder.replace('/', '-')}-{file}".strip("-"),
                "prefixed": f"{other('')}/{folder}/{other('/')}-{file}.php".replace("//", "/"),
                "titles": f"{other(folder)}/{slug}",
                "dated": f"{2010 + number % 9}/{1 + number % 12:02}/{slug}/",
                "ids": f"{other('')}?p={number}",
                "foreign": f"{other(folder)}/{'-'.join(map(other, words_of(file)))}",
            }[scheme]
        return found


def move_of(site: Site, seed: int) -> Move:
    mover = _Mover(site, seed)
    pick, happens, rng = mover.pick, mover.happens, mover.rng
    names = sorted({page.name for page in site.old + site.new})
    size = min(pick(2, 3, 5, 10, 10, 20, 40, 40, 80, 160), len(names))
    start = rng.integers(len(names) - size + 1)
    chosen = set((names if happens(0.6) else rng.permutation(names))[start : start + size])
    old, new = ({p.name: p for p in side if p.name in chosen} for side in (site.old, site.new))
    equal = mover.with_variants(old, new) if happens(0.25) else set()

    # In a partial crawl nothing moves: pages are not asked for, and others are new.
    kind = pick(*["rebuilt"] * 5, *["partly moved"] * 3, "partial crawl")
    kept_rate = {"rebuilt": 0, "partly moved": pick(0.3, 0.7, 0.9)}.get(kind, 1)
    gone_rate, added_rate = (pick(0.03, 0.1, 0.1, 0.2, 0.4) for _ in range(2))
    if kind == "partial crawl":
        gone_rate, added_rate = pick(0.3, 0.6), pick(0.2, 0.5, 0.9)
    edit = pick(0, 0, 0, 0.2, 0.4) if site.is_real_pair else pick(0, 0.02, 0.1, 0.3, 0.5)
    rename_rate, rewrite_rate = pick(0, 0.03, 0.1, 0.3), pick(0, 0, 0.05, 0.15)
    merge_rate, copy_rate = pick(0, 0.03, 0.1) * (kept_rate < 1), pick(0, 0, 0.05) * (kept_rate < 1)
    successor: dict[str, str | None] = {}
    for name in sorted(old.keys() & new.keys()):
        if name not in equal and happens(gone_rate):
            successor[name] = None
            del new[name]
        elif happens(added_rate):
            del old[name]
        else:
            successor[name] = name
            share = rng.uniform(0.6, 0.95) if happens(rewrite_rate) else edit * rng.uniform(0, 1.8)
            new[name] = mover.edited(new[name], share, pick(0.5, 1, 3))
            new[name] = mover.renamed(new[name]) if happens(rename_rate) else new[name]
    staying = [name for name, to in successor.items() if to]
    for name, into in zip(staying[::2], staying[1::2], strict=False):
        if happens(2 * merge_rate):
            part = mover.edited(new.pop(name), rng.uniform(0, 0.5), 0).features
            meaning = _unit(new[into].features.meaning + part.meaning * rng.random())
            whole = replace(new[into], features=replace(new[into].features, meaning=meaning))
            new[into], successor[name] = _with(whole, part.terms, part.counts), into
    for name in list(successor):
        if happens(copy_rate):
            old[f"{name} again"] = replace(mover.renamed(old[name]), title=old[name].title)
            successor[f"{name} again"] = successor[name]

    kept = {name for name in old if name in new and happens(kept_rate)}
    schemes = pick(*["same"] * 6, "ids", "dated"), pick("same", "folders", *_SCHEMES)
    schemes = (schemes[0], schemes[0]) if kept_rate == 1 else schemes
    old_urls = _urls("old", mover.paths(old, schemes[0]), set())
    host = "old" if kept_rate else "new"
    new_urls = _urls(host, mover.paths(new, schemes[1]), set(old_urls.values()))
    new_urls |= {name: old_urls[name] for name in kept}

    frame, suffix = mover.terms(pick(0, 0, 10, 40)), pick("", f" | {mover.word()} {mover.word()}")
    new = {name: replace(_with(p, *frame), title=p.title + suffix) for name, p in new.items()}
    if happens(0.1):
        old = {name: replace(page, title="Welcome") for name, page in old.items()}
    features: dict[tuple[str, int], Features] = {}
    has_links, has_outside, has_meaning = happens(0.85), happens(0.4), happens(0.5)
    sides = []
    for time, (pages, urls, whole) in enumerate(
        ((old, old_urls, site.old), (new, new_urls, site.new))
    ):
        keys = {page.features.links.names[0]: 0 for page in whole}
        keys |= {page.features.links.names[0]: link_key(urls[n]) for n, page in pages.items()}
        sides.append(side := Side(str(time), {}))
        for name, page in pages.items():
            url, own = urls[name], page.features
            targets = {keys.get(key, key * has_outside) for key in own.links.targets.tolist()}
            targets = np.array(sorted(targets - {0}) * has_links, np.uint64)
            links = Links((link_key(url),) * 2, targets)
            meaning = own.meaning if has_meaning else own.meaning[:0]
            features[url, time] = replace(own, links=links, meaning=meaning)
            info = PageInfo(url, time, page.title, "", "", "")
            side.answers[side.address(url)] = Answer(url, time, OK, info)
    for url in old_urls.values() if kept_rate < 1 and happens(0.6) else ():
        sides[1].answers.setdefault(sides[1].address(url), Answer(url, 1, 404))
    right = {
        sides[0].address(old_urls[name]): {to and new_urls[to]}
        for name, to in successor.items()
        if name not in kept
    }
    return Move(site, kind, Sides(*sides), features, right)


def moves_of(site: Site, seeds: range) -> list[Move]:
    moves = (move_of(site, seed) for seed in seeds)
    return [move for move in moves if move.right and move.sides.new.pages]


def _urls(host: str, paths: dict[str, str], taken: set[str]) -> dict[str, str]:
    urls, side = {}, Side("", {})
    taken = set(map(side.address, taken))
    for name, path in paths.items():
        url = f"https://{host}.invalid/{path}"
        while side.address(url) in taken:
            path = f"again/{path}"
            url = f"https://{host}.invalid/{path}"
        urls[name] = url
        taken.add(side.address(url))
    return urls


def _with(page: SitePage, terms: np.ndarray, counts: np.ndarray) -> SitePage:
    own = page.features
    known, places = distinct(np.concatenate([own.terms, terms]))
    sums = np.zeros((len(known), len(BlockClass)), np.uint16)
    sums[places[: len(own.terms)]] = own.counts
    sums[places[len(own.terms) :]] += counts.astype(np.uint16)
    left = sums.any(axis=1)
    return replace(page, features=replace(own, terms=known[left], counts=sums[left]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return (vector / max(np.linalg.norm(vector), 1e-6)).astype(np.float16)
