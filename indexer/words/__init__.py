"""What a search by words reads of a page, and how it reads a word."""
