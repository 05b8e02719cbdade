"""Converting on a Dask cluster's workers."""
