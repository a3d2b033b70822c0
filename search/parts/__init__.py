"""Search by a part of a page."""
