"""Which pages of an index can be dropped."""
