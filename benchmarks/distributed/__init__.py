"""A build and a search on Dask, beside the same on one process."""
