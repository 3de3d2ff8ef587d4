"""How the work runs: compiled kernels, vector lanes, threads, Dask and memory."""
