"""What the rest of the site says of each pair, given a first chance for all pairs."""

import numpy as np
from scipy.sparse import csr_array

from websim.core.arrays import distinct, factorize
from websim.search.successors.pairs import Evidence, Pairs
from websim.search.successors.profiles import Floats, Rows, rarity, unit
from websim.search.successors.shortlist import dots

_LIKELY = 0.2  # links are followed through the pairs that have this chance
# A low value of these says little on a site where it is low for the other moves too.
_USUAL = ("content", "title", "slug", "links out", "links in", "url pattern", "title pattern")


def in_context(pairs: Pairs, chances: Floats) -> Evidence:
    def of_others(groups: Rows, values: Floats = chances) -> Floats:
        """The sum over each pair's group, without the pairs of its own old page."""
        groups = distinct(groups)[1]
        own = distinct(groups * profiles.lacking + pairs.old)[1]
        sums = np.bincount(groups, values)[groups] - np.bincount(own, values)[own]
        return sums.clip(0).astype(np.float32)

    profiles, site = pairs.profiles, np.zeros_like(pairs.old)
    folders = factorize(path.rpartition("/")[0] for path in profiles.paths)[1]
    folder, folder_sizes = folders[pairs.old], np.bincount(folders[: profiles.lacking])
    moved, moved_of_folder = of_others(site), of_others(folder)
    found, has_links = _links(pairs, chances)
    found["folder"] = of_others(folder * len(folders) + folders[pairs.new]) / (1 + moved_of_folder)
    for name in ("url", "title"):
        support = of_others(_patterns(pairs, profiles.vectors[name]))
        found[f"{name} pattern"] = support / (1 + support)
    found = pairs.evidence | pairs.with_leads(found)
    found |= {
        f"usual {name}": of_others(site, chances * found[name]) / (moved + 1) for name in _USUAL
    }
    return found | {
        "chance": chances,
        "odds": np.log((chances + 1e-3) / (1 + 1e-3 - chances)) / 5,
        "taken": np.minimum(of_others(pairs.new) + pairs.is_kept, 2),
        "has links": has_links,
        "moves": moved / (moved + 2),
        "moved of site": (moved + 0.5) / profiles.lacking,
        "moved of folder": (moved_of_folder + 0.5) / folder_sizes[folder],
    }


def _patterns(pairs: Pairs, words: csr_array) -> Rows:
    """Equal for the pairs that lose the same words and gain the same words."""
    tags = np.random.default_rng(0).integers(1 << 40, size=words.shape[1])
    sums: Rows = words.astype(bool).astype(np.int64) @ tags
    return sums[pairs.new] - sums[pairs.old]


def _links(pairs: Pairs, chances: Floats) -> tuple[Evidence, Floats]:
    """How far the two link to the same pages and are linked from the same, once the old pages
    are replaced by their likely successors. Also how many links there are to go by."""
    profiles = pairs.profiles
    first, columns, urls = profiles.first_new, profiles.link_column, profiles.links.shape[1]
    kept, likely = np.arange(profiles.lacking, first), chances >= _LIKELY
    old = np.concatenate([pairs.old[likely], kept])
    new = np.concatenate([pairs.new[likely], kept + profiles.kept])
    weights = np.concatenate([chances[likely], np.ones(len(kept), np.float32)])
    pages = csr_array((weights, (old, new - first)), (first, len(columns) - first))
    outside = np.delete(np.arange(urls), columns[:first])  # such a link stays as it is
    places = np.append(columns[old], outside), np.append(columns[new], outside)
    targets = csr_array((np.append(weights, np.ones_like(outside, "f")), places), (urls, urls))
    before, after = profiles.links[:first], profiles.links[first:]
    found, has_links = {}, np.zeros(len(chances), np.float32)
    for name, ours, theirs, moves in (
        ("links out", before, after, targets),
        ("links in", before[:, columns[:first]].T, after[:, columns[first:]].T, pages),
    ):
        ours = _weighted(ours)[: profiles.lacking]
        moved, count = (ours @ moves).sorted_indices(), np.diff(ours.indptr)[pairs.old]
        found[name] = dots(moved, pairs.old, _weighted(theirs), pairs.new - first).clip(0, 1)
        has_links += count / (count + 2) / 2
    return found, has_links


def _weighted(links: csr_array) -> csr_array:
    """A link of the menu says little, and so does one from a list of all pages."""
    weighted = links.tocsr().sorted_indices()
    weighted.data = rarity(weighted.sum(axis=0), links.shape[0])[weighted.indices]
    return unit(weighted)
