"""`similar`: the hits of a page, of some words, or of every indexed page."""
