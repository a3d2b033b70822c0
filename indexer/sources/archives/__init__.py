"""WARC, ARC and WACZ: scanned once into a record index, then replayed from it."""
