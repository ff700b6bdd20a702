"""How much memory this process may use: the least that the machine, a container, a job or a shell allows."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


class MemoryLimit(NamedTuple):
    """`holder` completes "... 8 GB", and `remedy` says how to get more."""

    bytes: int
    holder: str
    remedy: str

    def advice(self, to_need_less: str) -> str:
        return f"{self.holder} {size(self.bytes)}: {to_need_less}, or {self.remedy}"


def memory_limit() -> MemoryLimit:
    machine = MemoryLimit(psutil.virtual_memory().total, "the machine has", "use a larger machine")
    # SLURM comes before the cgroup that enforces its limit, and so names the remedy.
    limits = [machine, *_slurm_limit(), *_cgroup_limits(), *_process_limits()]
    return min(limits, key=lambda limit: limit.bytes)


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def _slurm_limit() -> Iterator[MemoryLimit]:
    """In MiB. Zero asks for the whole node."""
    per_node, per_cpu, cpus = (
        int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if mebibytes := per_node or per_cpu * cpus:
        yield MemoryLimit(mebibytes * 2**20, "this job has", "ask SLURM for more with --mem")


def _cgroup_limits() -> Iterator[MemoryLimit]:
    """A limit may be set on any group above ours. distributed reads only the top one, and is slow to load."""
    lines = OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers in ("", "memory"):  # versions 2 and 1
            name, group = "memory.limit_in_bytes" if controllers else "memory.max", PurePosixPath(path[1:])
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    limit = int((CGROUP_ROOT / controllers / level / name).read_text())
                    yield MemoryLimit(limit, "this container or job has", "raise its memory limit")


def _process_limits() -> Iterator[MemoryLimit]:
    if sys.platform != "win32":
        import resource

        for kind, flag in ((resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield MemoryLimit(limit, "this process may use", f"raise `ulimit {flag}`")
