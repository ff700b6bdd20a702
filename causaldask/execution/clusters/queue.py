"""Submit, list and cancel a run's SLURM jobs, whatever the environment says."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from typing import NamedTuple

from causaldask.errors import ClusterError

# Pending reasons that mean that the request itself breaks a limit. PartitionNodeLimit and BadConstraints
# are not among them, as they also show while nodes are down or drained.
_NEVER = re.compile(
    r"Partition(TimeLimit|Config)|DependencyNeverSatisfied|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|MaxMemPerLimit|(QOS|Assoc)Max\w*Per(Job|Node)\w*|QOSMin\w+"
)
# Seconds for which one of those must last. A valid account can show as invalid until the backfill
# scheduler's next pass, which is every 30 s by default.
_PATIENCE = {"InvalidAccount": 40}

# These would override the script, send jobs to another cluster, or hide them from squeue and scancel.
_OVERRIDES = re.compile(r"(SBATCH|SQUEUE|SCANCEL)_\w+|SLURM_(CLUSTERS|HINT|HOSTFILE|EXIT_ERROR)")
# Sites and users set SBATCH_ACCOUNT and the like to say where jobs run and who pays.
_DEFAULTS = ("account", "partition", "qos", "reservation", "constraint", "wckey")


class Queued(NamedTuple):
    state: str
    reason: str

    def can_never_start(self, seconds_pending: float) -> bool:
        is_hopeless = self.state == "PENDING" and bool(_NEVER.fullmatch(self.reason))
        return is_hopeless and seconds_pending >= _PATIENCE.get(self.reason, 0)

    @property
    def is_over(self) -> bool:
        """SLURM holds a job whose launch failed until someone releases it. A new one may get a sound node."""
        return self.state == "COMPLETING" or bool(re.match("launch.failed", self.reason))


def require_slurm() -> None:
    for program in ("sbatch", "squeue", "scancel"):
        if not shutil.which(program):
            raise ClusterError(f"{program} was not found: run this on a login node of the cluster")


def environment() -> dict[str, str]:
    """For SLURM's programs, and so for the jobs."""
    return {name: value for name, value in os.environ.items() if not _OVERRIDES.fullmatch(name)}


def defaults() -> dict[str, str]:
    """The sbatch options that the environment may supply where a profile is silent."""
    return {name: value for name in _DEFAULTS if (value := os.environ.get(f"SBATCH_{name.upper()}"))}


def submit(script: str, job_name: str) -> str:
    """The new job's id."""
    printed = _run("sbatch", "--parsable", f"--job-name={job_name}", text_in=script)
    if not (match := re.search(r"^(?:Submitted batch job )?(\d+)(;.*)?$", printed, re.MULTILINE)):
        raise ClusterError(f"sbatch printed no job id, but {printed!r}")
    return match[1]


def queued(job_name: str) -> dict[str, Queued]:
    """The jobs of this name that may still run, by id."""
    printed = _run("squeue", "--noheader", "--all", "--format=%i|%T|%r", *_selection(job_name))
    rows = (line.split("|", 2) for line in printed.splitlines())
    jobs = {row[0]: Queued(*row[1:]) for row in rows if len(row) == 3}
    return {number: job for number, job in jobs.items() if not job.is_over}


def cancel(job_name: str, job_id: str) -> None:
    _run(*cancel_command(job_name), job_id)


def cancel_command(job_name: str) -> tuple[str, ...]:
    """Even with an id, it touches only this user's jobs of this name."""
    return ("scancel", "--quiet", *_selection(job_name))


def _selection(job_name: str) -> tuple[str, str]:
    return f"--user={os.getuid()}", f"--name={job_name}"


def _run(*words: str, text_in: str = "") -> str:
    try:
        done = subprocess.run(
            words, input=text_in, capture_output=True, text=True, env=environment(), timeout=120
        )
    except subprocess.TimeoutExpired:
        raise ClusterError(f"{words[0]} did not answer in two minutes") from None
    except OSError as error:
        raise ClusterError(f"cannot run {words[0]}: {error.strerror}") from None
    if done.returncode:
        raise ClusterError(done.stderr.strip())
    return done.stdout
