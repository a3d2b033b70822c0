"""A clustering as the server keeps it, with a key for each cluster that survives reclustering."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import xxhash

from websim.search.clusters.clustering import Cluster, Clustering, Member

_KEY_PAGES = 5


@dataclass(frozen=True)
class KeyedClusters:
    """The result of clustering, without the members. `keys` has one for each cluster."""

    clusters: list[Cluster]
    outliers: int
    keys: list[str]
    _members: dict[int, list[Member]]

    @classmethod
    def of(cls, found: Clustering) -> Self:
        members: dict[int, list[Member]] = {}
        for member in found:
            members.setdefault(member.cluster, []).append(member)
        keys = [
            "-".join(map(_url_hash, members[each.cluster][:_KEY_PAGES])) for each in found.clusters
        ]
        return cls(found.clusters, len(found.outliers), keys, members)

    def members(self, cluster: int) -> list[Member]:
        return self._members.get(cluster, [])

    def find(self, key: str) -> Cluster | None:
        """A key lists a cluster's most typical pages. Finds the cluster that has most of them."""
        hashes = set(key.split("-"))
        everyone = (member for members in self._members.values() for member in members)
        votes = Counter(member.cluster for member in everyone if _url_hash(member) in hashes)
        return next((c for c in self.clusters if 2 * votes[c.cluster] > votes.total()), None)


def _url_hash(member: Member) -> str:
    """By URL, since a later capture has another id."""
    return xxhash.xxh32_hexdigest(member.url.encode(errors="surrogatepass"))
