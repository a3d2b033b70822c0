"""From a source to a stored page: reading, rendering, blocks, vectors and the store."""
