"""What two pages' texts share and where they differ, for `dedupe` and `changes`."""
