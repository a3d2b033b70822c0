"""Where an index's bytes are."""

from websim.indexer.store import folder
from websim.indexer.store.shard import TABLES
from websim.indexer.store.store import Store

_NAMES = {
    "screenshots": "screenshots",
    "renderings": "box_models",
    "details": "texts",
    "features": "vectors",
}


def disk_usage(store: Store) -> dict[str, int]:
    """By what they hold. `free` is room in the files that `compact` gives back."""
    usage = dict.fromkeys([*_NAMES.values(), "metadata"], 0)
    with store.reading() as readers:
        for reader in readers.values():
            for table in TABLES:
                usage[_NAMES.get(table, "metadata")] += reader.txn.table_bytes(table)
    data, locks, shards, catalog, records = (
        folder.disk_bytes(store.path, pattern)
        for pattern in (
            *("shard-*/data*", "shard-*/*lock*", "shard-*/*"),
            *("catalog/*", f"{folder.RECORD_INDEXES}/**/*"),
        )
    )
    data -= folder.disk_bytes(store.path, "shard-*/data*-lock")
    free = max(data - sum(usage.values()), 0)
    usage["metadata"] += locks + catalog
    if waiting := folder.disk_bytes(store.path, f"{folder.PARCELS}/**/*"):
        usage["parcels"] = waiting
    return usage | {"search_files": shards - data - locks, "record_indexes": records, "free": free}
