"""Where a study runs: local processes, SLURM jobs, or a Dask cluster that is already up."""
