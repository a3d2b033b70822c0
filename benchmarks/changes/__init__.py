"""Whether `changes` can be believed."""
