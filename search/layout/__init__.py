"""Bohunsky and Gatterbauer's visual edit distance, wireframes, and comparing screenshots."""
