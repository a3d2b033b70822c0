"""What a word is, and where two texts differ, for `dedupe` and `changes`."""
