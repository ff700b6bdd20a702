"""Predict what a discovery will cost, from a trial on a small part of the data."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil
from dask.system import CPU_COUNT

from causaldask.discovery.methods import PAPER_LAG, Method, choose_method, task_bytes
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.study import build
from causaldask.ensemble import batches
from causaldask.ensemble.conclusion import counted
from causaldask.errors import InputError
from causaldask.execution import layout, limits
from causaldask.execution.graph import Graph
from causaldask.execution.profiling import measured, tasks_by_kind
from causaldask.execution.running import compute
from causaldask.io import Series, Span, open_series
from causaldask.options.keywords import takes

TRIAL_VALUES = 2**20
TRIAL_VARIABLES = 96
PER_BATCH = ("cut", "moments", "merge")  # the default method's tasks that grow with a long series
THREAD_GAIN = 0.75  # n threads do the work of n to this power: part of each task holds Python's lock
SECONDS_PER_CORE = 300  # a core is worth asking for if it gets this much work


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
        cores = int(np.clip(self.cpu_seconds // SECONDS_PER_CORE, 1, max(self.tasks.values())))
        per_job = min(cores, 8)
        minutes = 10 + math.ceil(3 * self.cpu_seconds / cores / 60)
        return {
            "jobs": -(-cores // per_job),
            "cores": per_job,
            "memory": f"{math.ceil(per_job * (2 * self.task_memory + 5e8) / 1e9)}GB",
            "walltime": f"{minutes // 60:02}:{minutes % 60:02}:00",
        }

    def __repr__(self) -> str:
        lines = {
            "method": self.method,
            "partitions": f"{self.partitions:,} of up to {self.partition_rows:,} rows",
            "tasks": f"{sum(self.tasks.values()):,}",
            "memory": f"{limits.size(self.memory)}, and {limits.size(self.task_memory)} in the largest task",
            "time": f"{_duration(self.seconds)} on {counted(self.cores, 'core')}",
            "CPU time": _duration(self.cpu_seconds),
            "SLURM": ", ".join(f"{key}: {value}" for key, value in self.slurm.items()),
        }
        return "\n".join(f"{name:12}{text}" for name, text in lines.items())


@takes(DiscoverOptions)
def plan(data: Any, **options: Any) -> Plan:
    """The partitions, tasks, memory and time that `discover` would take with these arguments.

    Work that a store already holds is not taken off.
    """
    start, settings = time.perf_counter(), DiscoverOptions.of(options)
    series = open_series(data, settings)
    method = choose_method(series, settings)
    tasks = tasks_by_kind(*build(data, series, method, Graph()))
    serial = time.perf_counter() - start
    rows, longest = sum(map(layout.length, method.parts)), max(map(layout.length, method.parts))
    size, cores = len(series.names), settings.workers or CPU_COUNT
    seconds = _extrapolate(series, method, rows, longest)
    seconds["read"], chunk_bytes = _reading(series, rows)
    paper = method.name == "paper"
    shared = [kind for kind in seconds if paper or kind in ("read", "propose", *PER_BATCH)]
    lanes = dict.fromkeys(seconds, 1) | {
        kind: min(tasks.get(kind, 1), cores) ** THREAD_GAIN for kind in shared
    }
    largest = task_bytes(method.name, size, settings.max_lag or PAPER_LAG, longest if paper else rows)
    at_once = min(cores, len(method.parts)) * (largest if paper else 0) or largest
    return Plan(
        method=method.name,
        partitions=len(method.parts),
        partition_rows=longest,
        tasks=dict(tasks),
        cores=cores,
        seconds=serial + sum(seconds[kind] / lanes[kind] for kind in seconds),
        cpu_seconds=serial + sum(seconds.values()),
        memory=psutil.Process().memory_info().rss + at_once + 2 * min(cores, tasks["read"]) * chunk_bytes,
        task_memory=largest + 2 * chunk_bytes,
    )


def _reading(series: Series, rows: int) -> tuple[float, int]:
    """The seconds for all rows, and the bytes of one read."""
    chunk, start = Span(0, *series.read_bounds(0)[:2]), time.perf_counter()
    values = series.read(chunk)
    return (time.perf_counter() - start) * max(rows / len(values), 1), values.nbytes


def _extrapolate(series: Series, method: Method, rows: int, longest: int) -> dict[str, float]:
    """Seconds by kind of task. Each kind grows with the variables at its own measured rate."""
    size, paper = len(series.names), method.name == "paper"
    few = min(size, TRIAL_VARIABLES)
    is_long = rows > batches.sample_rows(size, method.options.max_lag)
    wanted = min(longest, TRIAL_VALUES // few) if paper else min(rows, 2 * batches.stretch_rows(size))
    values = _first_rows(series, wanted)[:, np.linspace(0, size - 1, few).astype(int)]
    with suppress(InputError):
        _timed(method, values[:300, :3])  # imports and caches
    seconds = _trial(method, values)
    if few < size:
        for kind, half in _trial(method, values[:, ::2]).items():
            seconds[kind] *= (size / few) ** np.clip(np.log2(seconds.get(kind, 0) / half + 1e-9), 1, 2.5)
    for kind in seconds:
        if (paper and "vote" not in kind and kind != "result") or (is_long and kind in PER_BATCH):
            seconds[kind] *= rows / len(values)
    return seconds


def _first_rows(series: Series, count: int) -> np.ndarray:
    pieces: list[np.ndarray] = []
    for member, length in enumerate(series.lengths):
        if (wanted := min(length, count - sum(len(piece) for piece in pieces))) > 0:
            pieces.append(series.read(Span(member, 0, wanted)))
    return np.vstack(pieces)


def _trial(method: Method, values: np.ndarray) -> dict[str, float]:
    """Noise stands in for first rows that cannot be tested, as where a record starts late."""
    try:
        return _timed(method, values)
    except InputError:
        return _timed(method, np.random.default_rng(0).normal(size=values.shape))


def _timed(method: Method, values: np.ndarray) -> dict[str, float]:
    asked = method.options
    options = DiscoverOptions(
        method=method.name,
        learners=asked.learners,
        max_lag=asked.max_lag,
        heuristic=asked.heuristic,
        anomalies=method.question.anomalies,
        partitions=1 if method.name == "paper" else min(len(method.parts), max(len(values) // 60, 1)),
    )
    series = open_series(values, options)
    with measured() as work:
        compute(*build(values, series, choose_method(series, options), Graph()))
    return work.by_kind


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds < 100
        else f"{seconds / 60:.0f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )
