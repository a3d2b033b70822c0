"""Turns what a user names into a stream of captures. Start at `reading.read_sources`."""
