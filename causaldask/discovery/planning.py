"""Predict what a discovery will cost. A method states its costs, and trials correct the time."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

import psutil
from dask.system import CPU_COUNT

from causaldask.discovery import trials
from causaldask.discovery.methods.choice import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import build
from causaldask.execution import layout
from causaldask.execution.graph import Graph
from causaldask.execution.memory import size
from causaldask.execution.profiling import tasks_by_kind
from causaldask.execution.read_sample import ReadSample
from causaldask.io.opening import open_series
from causaldask.options.keywords import takes
from causaldask.wording import counted

THREAD_GAIN = 0.5  # n threads do the work of n to this power: part of each task holds Python's lock
SECONDS_PER_TASK = 1e-4  # for Dask to schedule it on threads, as benchmarks/scaling.py measures
SECONDS_PER_CORE = 300  # a core is worth asking for if it gets this much work
MEMORY_MARGIN = 1.5  # the most by which the memory that is predicted may fall short
WORKER_BYTES = 5e8  # a worker process with its libraries loaded, and the values that it keeps


@dataclass(frozen=True)
class Plan:
    """`seconds` and `memory` (bytes) are for this machine's `cores`. `tasks` are by kind."""

    method: str
    partitions: int
    partition_rows: int
    tasks: dict[str, int]
    cores: int
    seconds: float
    cpu_seconds: float
    memory: float
    task_memory: float

    @property
    def slurm(self) -> dict[str, Any]:
        """A request with room to spare, in the keys of a cluster profile."""
        cores = max(min(int(self.cpu_seconds // SECONDS_PER_CORE), max(self.tasks.values())), 1)
        per_job = min(cores, 8)
        minutes = 10 + math.ceil(3 * self.cpu_seconds / cores / 60)
        memory = max(per_job * (2 * self.task_memory + WORKER_BYTES), MEMORY_MARGIN * self.memory)
        return {
            "jobs": -(-cores // per_job),
            "cores": per_job,
            "memory": f"{math.ceil(memory / 1e9)}GB",
            "walltime": f"{minutes // 60:02}:{minutes % 60:02}:00",
        }

    def __repr__(self) -> str:
        lines = {
            "method": self.method,
            "partitions": f"{self.partitions:,} of up to {self.partition_rows:,} rows",
            "tasks": f"{sum(self.tasks.values()):,}",
            "memory": f"{size(self.memory)}, and {size(self.task_memory)} in the largest task",
            "time": f"{_duration(self.seconds)} on {counted(self.cores, 'core')}",
            "CPU time": _duration(self.cpu_seconds),
            "SLURM": ", ".join(f"{key}: {value}" for key, value in self.slurm.items()),
        }
        return "\n".join(f"{name:12}{text}" for name, text in lines.items())


@takes(DiscoverOptions)
def plan(data: Any, **options: Any) -> Plan:
    """The partitions, tasks, memory and time that `discover` would take with these arguments.

    It times trials on small parts of the data, and writes nothing. Work that a store already holds is not
    taken off.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """
    start, settings = time.perf_counter(), DiscoverOptions.of(options)
    series = open_series(data, settings)
    method = choose_method(series, settings)
    tasks = tasks_by_kind(*build(data, series, method, Graph()))
    serial = time.perf_counter() - start + SECONDS_PER_TASK * tasks.total()
    cores, reads = settings.workers or CPU_COUNT, ReadSample(series, tasks["read"])
    seconds = trials.predict(series, method, reads) | {"read": reads.seconds}
    serial += seconds.pop(trials.START_UP)
    shared = sum(seconds.values()) / min(max(tasks.values()), cores) ** THREAD_GAIN
    at_rest = psutil.Process().memory_info().rss - reads.held  # with every library that the trials loaded
    peak, largest = method.memory(cores)
    return Plan(
        method=method.name,
        partitions=len(method.parts),
        partition_rows=max(map(layout.length, method.parts)),
        tasks=dict(tasks),
        cores=cores,
        seconds=serial + shared,
        cpu_seconds=serial + sum(seconds.values()),
        memory=at_rest + peak + reads.to_be_cached + 2 * min(cores, tasks["read"]) * reads.bytes,
        task_memory=largest + 2 * reads.bytes,
    )


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
