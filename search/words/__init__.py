"""Ranking pages for some words, as a search engine does."""
