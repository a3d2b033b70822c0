"""The index on disk: LMDB as the truth, and immutable segments to search it by."""
