"""Builds and searches on Dask. `scheduler` and `scheduling` import without the extra `cluster`."""
