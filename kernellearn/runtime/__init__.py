"""Where work runs: threads, memory, progress and Dask."""
