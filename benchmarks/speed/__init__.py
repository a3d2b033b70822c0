"""Recall and speed of queries, beside peers. docs/speed.md has the method and the figures."""
