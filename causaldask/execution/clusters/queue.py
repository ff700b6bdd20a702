"""Ask SLURM about a run's jobs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from typing import NamedTuple

from causaldask.errors import ClusterError

# Reasons for which a job stays pending until someone changes it.
_NEVER = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)"
    r"|(Account|QOS)NotAllowed|MaxMemPerLimit|(QOS|Assoc)Max\w*Per(Job|Node)\w*|QOSMin\w+|launch.failed.*"
)


class Queued(NamedTuple):
    state: str
    reason: str

    @property
    def can_never_start(self) -> bool:
        return self.state == "PENDING" and bool(_NEVER.fullmatch(self.reason))


def require_slurm() -> None:
    for program in ("sbatch", "squeue", "scancel"):
        if not shutil.which(program):
            raise ClusterError(f"{program} was not found: run this on a login node of the cluster")


def queued(job_name: str) -> dict[str, Queued]:
    """The jobs of this name that have not ended, by id."""
    words = ["squeue", "--noheader", "--all", "--format=%i|%T|%r", *_selection(job_name)]
    # A user's defaults, such as SQUEUE_PARTITION, would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        done = subprocess.run(words, capture_output=True, text=True, env=environment, timeout=120)
    except subprocess.TimeoutExpired:
        raise ClusterError("SLURM did not answer squeue in two minutes") from None
    if done.returncode:
        raise ClusterError(f"SLURM does not answer: {done.stderr.strip()}")
    rows = (line.split("|", 2) for line in done.stdout.splitlines())
    return {row[0]: Queued(*row[1:]) for row in rows if len(row) == 3 and row[1] != "COMPLETING"}


def cancel_command(job_name: str) -> tuple[str, ...]:
    return ("scancel", "--quiet", *_selection(job_name))


def _selection(job_name: str) -> tuple[str, str]:
    return f"--user={os.getuid()}", f"--name={job_name}"
