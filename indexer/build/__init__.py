"""The one path from sources to an index. Start at `run.build`."""
