"""Read and check a SLURM profile: YAML in dask-jobqueue's keys, plus the number of jobs."""

from __future__ import annotations

import math
import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from causaldask.errors import InputError
from causaldask.options.base import Check, Options, integer, option

_OTHER_SPELLINGS = {
    "job_name": "name",
    "project": "account",
    "extra": "worker_extra_args",
    "env_extra": "job_script_prologue",
    "job_extra": "job_extra_directives",
    "header_skip": "job_directives_skip",
}
_WALLTIME = r"(\d+-)?\d+(:\d+){0,2}"
# --wrap runs a command; the others hide a job from the squeue and scancel that look after it.
_REFUSED_DIRECTIVES = r"--wr.*|--wait(=.*)?|-W|--arr.*|-a.*|--clusters?(=.*)?|-M.*"


def _line(value: Any) -> str:
    if isinstance(value, list | dict) or not str(value).isprintable():
        raise ValueError("one line of text")
    return str(value)


def _matching(pattern: str, description: str) -> Check:
    def check(value: Any) -> str:
        if not re.fullmatch(pattern, _line(value), re.ASCII):
            raise ValueError(description)
        return str(value)

    return check


def _listed(check: Callable[[Any], str]) -> Check:
    return lambda value: tuple(map(check, value if isinstance(value, list | tuple) else [value]))


def _words(value: Any) -> tuple[str, ...]:
    """Flags and their values. As in dask-jobqueue, one item may hold both."""
    try:
        lines = _listed(_line)(value)
        return tuple(w for line in lines for w in (shlex.split(line) if line[:1] == "-" else [line]))
    except ValueError:
        raise ValueError("a list of flags, each on one line with its quotes closed") from None


def _directive(value: Any) -> str:
    words = _words(value)
    if not value.startswith("-") or any(re.fullmatch(_REFUSED_DIRECTIVES, word) for word in words):
        raise ValueError("a list of sbatch flags other than --wrap, --wait, --array and --clusters")
    return shlex.join(words)


def _memory(value: Any) -> str:
    from dask.utils import parse_bytes

    try:
        if parse_bytes(_line(value)) >= 1e8:
            return str(value)
    except ValueError:
        pass
    raise ValueError("a size of at least 100MB with its unit, such as 16GB")


def _duration(value: Any) -> int:
    from dask.utils import parse_timedelta

    try:
        return max(1, math.ceil(parse_timedelta(_line(value))))
    except (ValueError, KeyError, IndexError):
        raise ValueError("a time in seconds, such as 60") from None


def _folder(value: Any) -> str:
    return str(Path(os.path.expandvars(_line(value))).expanduser().absolute())


def _key(default: Any, check: Check) -> Any:
    return option(default, check, "")


@dataclass(frozen=True, kw_only=True)
class SchedulerOptions(Options):
    """Where the scheduler and its dashboard listen."""

    host: str | None = _key(None, _matching(r"[\w.:\[\]-]+", "a host name or address"))
    port: int = _key(0, integer(0))
    interface: str | None = _key(None, _matching(r"[\w.:-]+", "an interface, such as ib0"))
    contact_address: str | None = _key(None, _matching(r"tls://[\w.:\[\]-]+", "like tls://host:8786"))
    dashboard_address: str = _key(":0", _matching(r"([\w.-]*:)?\d+", "a port, or host:port"))


def _scheduler_options(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("a mapping, such as {interface: ib0}")
    options = asdict(SchedulerOptions.of(_settings(value)))
    host, _, port = options["dashboard_address"].rpartition(":")
    options["dashboard_address"] = f"{host or '127.0.0.1'}:{port}"
    return {key: value for key, value in options.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Profile(Options):
    """What one SLURM job asks for, and how many jobs to keep. docs/clusters.md explains each key."""

    name: str = _key("causaldask", _matching(r"\w[\w.-]*", "letters, digits, '.', '_' and '-'"))
    cores: int = _key(None, integer(1))
    memory: str = _key(None, _memory)
    processes: int = _key(None, integer(1))
    queue: str | None = _key(None, _line)
    account: str | None = _key(None, _line)
    walltime: str = _key("00:30:00", _matching(_WALLTIME, "a SLURM time, such as 02:00:00"))
    job_cpu: int | None = _key(None, integer(1))
    job_mem: str | None = _key(None, _matching(r"\d+([KMGTkmgt][Bb]?)?", "a SLURM size, such as 16G"))
    job_extra_directives: tuple[str, ...] = _key((), _listed(_directive))
    job_directives_skip: tuple[str, ...] = _key((), _listed(_line))
    job_script_prologue: tuple[str, ...] = _key((), _listed(_line))
    shebang: str = _key(
        "#!/usr/bin/env bash", _matching(r"#!(/usr/bin/env |/[\w/]+/)(ba|z)?sh( -l)?", "like #!/bin/bash -l")
    )
    python: tuple[str, ...] = _key((), _listed(_line))
    worker_extra_args: tuple[str, ...] = _key((), _words)
    interface: str | None = _key(None, _matching(r"[\w.:-]+", "an interface, such as ib0"))
    death_timeout: int = _key(60, _duration)
    local_directory: str | None = _key(None, _line)
    log_directory: str | None = _key(None, _folder)
    shared_temp_directory: str | None = _key(None, _folder)
    scheduler_options: Mapping[str, Any] = _key(None, _scheduler_options)
    jobs: int | None = _key(None, integer(1))
    n_workers: int | None = _key(None, integer(1))
    minimum_jobs: int | None = _key(None, integer(0))
    maximum_jobs: int | None = _key(None, integer(1))

    def __post_init__(self) -> None:
        from distributed.deploy.utils import nprocesses_nthreads

        super().__post_init__()
        if not (self.cores and self.memory):
            raise InputError("give the cores and memory of one job, such as 'cores: 8' and 'memory: 16GB'")
        object.__setattr__(self, "processes", self.processes or nprocesses_nthreads(self.cores)[0])
        for directive in self.job_extra_directives:
            # It overrides the walltime in the script, so the workers' lifetime must follow it too.
            if match := re.search(rf"(?:^| )(?:--time[= ]|-t ?)({_WALLTIME})(?: |$)", directive):
                object.__setattr__(self, "walltime", match[1])
        if self.processes > self.cores:
            raise InputError(f"processes must be at most cores ({self.cores}), not {self.processes}")
        if sum(map(bool, (self.jobs, self.n_workers, self.maximum_jobs))) > 1:
            raise InputError("give only one of jobs, n_workers and maximum_jobs")
        if self.minimum_jobs is not None and (self.maximum_jobs or -1) < self.minimum_jobs:
            raise InputError(f"minimum_jobs needs a maximum_jobs of at least {max(self.minimum_jobs, 1)}")

    @property
    def first_jobs(self) -> int:
        """How many jobs to submit at the start. Without `maximum_jobs`, the number stays."""
        return self.jobs or self.minimum_jobs or math.ceil((self.n_workers or 1) / self.processes)

    @property
    def walltime_seconds(self) -> int:
        """As SLURM reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, in whole minutes. 0 is no limit."""
        days, _, clock = self.walltime.rpartition("-")
        parts = [int(part) for part in clock.split(":")]
        units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
        seconds = int(days or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
        return 60 * math.ceil(seconds / 60)


def read_profile(path: str) -> Profile:
    """Keys that the file leaves out come from Dask's own `jobqueue.slurm` settings, as in dask-jobqueue."""
    import yaml

    try:
        # BaseLoader keeps values as typed; the others read 1:00:00 as 3600 and the account 0123 as 83.
        document = yaml.load(Path(path).expanduser().read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"cannot read the profile '{path}': {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"the profile '{path}' is not valid YAML: {error}") from None
    try:
        return Profile.of({"scheduler_options": {}} | _site_settings() | _slurm_section(document))
    except InputError as error:
        raise InputError(f"in the profile '{path}', {error}") from None


def _slurm_section(document: Any) -> dict[str, Any]:
    for heading in ("jobqueue", "slurm"):
        if isinstance(document, dict) and heading in document:
            if beside := [key for key in document if key != heading and heading == "jobqueue"]:
                raise InputError(f"{beside[0]!r} is not read: every key belongs under jobqueue: slurm:")
            document = document[heading]
    if not isinstance(document, dict):
        raise InputError("expected keys with values, such as 'cores: 8'")
    settings = _settings(document)
    if settings.get("worker_command") == "distributed.cli.dask_worker":
        del settings["worker_command"]
    return settings


def _site_settings() -> dict[str, Any]:
    import dask

    known = {spec.name for spec in fields(Profile)} - {"name"}
    site = _settings(dask.config.get("jobqueue.slurm", {}))
    return {key: value for key, value in site.items() if key in known}


def _settings(section: dict[str, Any]) -> dict[str, Any]:
    """The keys that have a value, under one spelling."""
    named = {key.replace("-", "_"): value for key, value in section.items()}
    empty: tuple[Any, ...] = (None, "", "~", "null", [], {})
    return {_OTHER_SPELLINGS.get(key, key): value for key, value in named.items() if value not in empty}
