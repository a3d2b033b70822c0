"""Groups the pages of an index by text, look or both, with no number of clusters to give."""
