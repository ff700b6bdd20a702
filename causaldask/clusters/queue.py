"""Ask SLURM about a run's jobs."""

from __future__ import annotations

import os
import re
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


def rehearse(script: str) -> None:
    """Raise if SLURM would not take this job."""
    _ask("SLURM rejected the job", ["sbatch", "--test-only"], script)


def queued(job_name: str) -> dict[str, Queued]:
    """The jobs of this name that have not ended, by id."""
    words = ["squeue", "--noheader", "--all", f"--user={os.getuid()}", f"--name={job_name}"]
    rows = (line.split("|", 2) for line in _ask("squeue failed", [*words, "--format=%i|%T|%r"]).splitlines())
    return {row[0]: Queued(*row[1:]) for row in rows if len(row) == 3}


def cancel_command(job_name: str) -> tuple[str, ...]:
    return ("scancel", "--quiet", f"--user={os.getuid()}", f"--name={job_name}")


def _ask(trouble: str, words: list[str], text: str = "") -> str:
    # A user's defaults for squeue, such as SQUEUE_PARTITION, would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        done = subprocess.run(words, input=text, capture_output=True, text=True, env=environment, timeout=120)
    except FileNotFoundError:
        raise ClusterError(f"{words[0]} was not found: run this on a login node of the cluster") from None
    except subprocess.TimeoutExpired:
        raise ClusterError(f"SLURM did not answer {words[0]} in two minutes") from None
    if done.returncode:
        raise ClusterError(f"{trouble}: {done.stderr.strip()}")
    return done.stdout
