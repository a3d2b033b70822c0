"""Recall and speed of queries, beside peers. See docs/measurements.md."""
