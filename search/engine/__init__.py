"""The score and its factors, and the search for the pages that score highest."""
