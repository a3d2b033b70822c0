"""The text vector and the visual vector of a page."""
