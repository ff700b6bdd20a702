"""Turn a profile into dask-jobqueue's job. It pastes values into the script, so each is quoted here."""

from __future__ import annotations

import asyncio
import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed.core import Status

from causaldask.errors import ClusterError, InputError
from causaldask.execution.clusters import queue, worker
from causaldask.execution.clusters.jobqueue import SLURMJob
from causaldask.execution.clusters.private import PREFIX
from causaldask.execution.clusters.profile import Profile


class Job(SLURMJob):
    """dask-jobqueue's script, submitted and cancelled by `queue`. It remembers why sbatch refused it."""

    def __init__(self, scheduler: str, name: str, logs: Path, **keywords: Any) -> None:
        # Dask numbers the workers of a job only if there are several. Our flags name the keys, quoted.
        workers = name if keywords["processes"] > 1 else f"{name}-0"
        super().__init__(shlex.quote(scheduler), workers, **keywords | {"security": None})
        self.logs = logs
        self.refusal = ""

    async def start(self) -> None:
        try:
            self.job_id = await asyncio.to_thread(queue.submit, self.job_script(), self.job_name)
        except ClusterError as error:
            self.refusal = str(error)
        self.status = Status.running

    async def close(self) -> None:
        if self.job_id:
            # It may be over already. If not, the run's last scancel takes it.
            with suppress(ClusterError, RuntimeError):
                await asyncio.to_thread(queue.cancel, self.job_name, self.job_id)
        self.status = Status.closed

    async def last_words(self) -> str:
        if self.refusal:
            return f"SLURM rejected the job: {self.refusal}"
        log = self.logs / f"{self.job_name}-{self.job_id}.log"
        if tail := await asyncio.to_thread(worker.log_tail, log):
            return f"The log of job {self.job_id} ends:\n{tail}"
        return (
            f"Job {self.job_id} wrote nothing in '{self.logs}'. Either it was cancelled, or the nodes cannot "
            "write there: log-directory and shared-temp-directory must be on a file system that they share."
        )


def keys_parent(profile: Profile) -> Path:
    return Path(profile.shared_temp_directory or Path.home() / ".cache" / "causaldask")


def lifetime(profile: Profile) -> int:
    """Seconds after which a worker hands over its results and leaves, or 0 without a time limit."""
    limit = profile.walltime_seconds
    return limit and limit - min(max(limit // 10, 25), 300)


def job_keywords(profile: Profile, folder: Path, job_name: str) -> dict[str, Any]:
    logs = Path(profile.log_directory or folder)
    if "\\" in str(logs) or not str(logs).isprintable():
        raise InputError(f"SLURM cannot write logs in {str(logs)!r}: set another log-directory")
    output = f"{str(logs).replace('%', '%%')}/{job_name}-%j.log"
    own = [shlex.quote(f"--{stream}={output}") for stream in ("output", "error")]
    flags = [*worker.safety_flags(folder), *_retirement(profile), *profile.worker_extra_args]
    python = [os.path.expanduser(word) for word in profile.python] or [sys.executable]
    return {
        "logs": logs,
        "job_name": job_name,
        "cores": profile.cores,
        "memory": profile.memory,
        "processes": profile.processes,
        "queue": profile.queue and _for_sbatch(shlex.quote(profile.queue)),
        "account": profile.account and _for_sbatch(shlex.quote(profile.account)),
        "walltime": profile.walltime,
        "job_cpu": profile.job_cpu,
        "job_mem": profile.job_mem,
        "job_extra_directives": [
            *map(_for_sbatch, [*_defaults(profile), *profile.job_extra_directives]),
            *own,
        ],
        # dask-jobqueue's own log lines, which it adds unquoted if Dask's settings name a folder.
        "job_directives_skip": [*profile.job_directives_skip, "#SBATCH -e ", "#SBATCH -o "],
        "shebang": profile.shebang,
        "job_script_prologue": [*profile.job_script_prologue, *_exports()],
        # -P: a file in the working folder must not stand in for a library.
        "python": f"exec {shlex.join(python)} -P",
        "worker_command": "distributed.cli.dask_worker",
        "worker_extra_args": [shlex.quote(flag) for flag in flags],
        "interface": profile.interface,
        "death_timeout": profile.death_timeout,
        "local_directory": profile.local_directory and _quote_but_variables(profile.local_directory),
    }


def preview(profile: Profile) -> str:
    """The job script, with stand-ins for what only a real run knows."""
    keywords = job_keywords(profile, keys_parent(profile) / f"{PREFIX}XXXX", f"{profile.name}-XXXX")
    return Job("tls://SCHEDULER:PORT", "job0", protocol="tls://", **keywords).job_script()


def _defaults(profile: Profile) -> list[str]:
    """From the environment. They come before the profile's own directives, and the last one counts."""
    stated = {"account": profile.account, "partition": profile.queue}
    defaults = {name: value for name, value in queue.defaults().items() if not stated.get(name)}
    for name, value in defaults.items():
        if not value.isprintable():
            raise InputError(f"SBATCH_{name.upper()} must be one line of text, not {value!r}")
    return [shlex.quote(f"--{name}={value}") for name, value in defaults.items()]


def _retirement(profile: Profile) -> list[str]:
    if not (seconds := lifetime(profile)):
        return []
    # Staggered, so that those who leave first have someone to hand over to.
    stagger = (profile.walltime_seconds - seconds) // 5
    return ["--lifetime", f"{seconds}s", "--lifetime-stagger", f"{stagger}s"]


def _exports() -> list[str]:
    lines = [f"export {name}={shlex.quote(value)}" for name, value in worker.ENVIRONMENT.items()]
    if folders := worker.own_modules():
        lines.append(f'export PYTHONPATH={shlex.quote(":".join(folders))}"${{PYTHONPATH:+:$PYTHONPATH}}"')
    return lines


def _for_sbatch(quoted: str) -> str:
    """sbatch reads quotes as a shell does, but a backslash escapes even inside them."""
    return quoted.replace("\\", "\\\\")


def _quote_but_variables(path: str) -> str:
    """One shell word in which $NAME and ${NAME}, and nothing else, take their value on the node."""
    pieces = re.split(
        r"\$(\{[A-Za-z_]\w*\}|[A-Za-z_]\w*)", re.sub(r"^~(?=/|$)", "$HOME", path), flags=re.ASCII
    )
    return "".join(f'"${piece}"' if i % 2 else shlex.quote(piece) for i, piece in enumerate(pieces) if piece)
