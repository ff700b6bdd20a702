"""Where a study runs: local processes, SLURM jobs, or a Dask cluster that is already up."""

from causaldask.execution.clusters.entry import cluster, connect, job_script, may_run_elsewhere

__all__ = ["cluster", "connect", "job_script", "may_run_elsewhere"]
