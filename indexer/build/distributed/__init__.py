"""A build on Dask workers. Only `connecting` may be imported without the extra `cluster`."""
