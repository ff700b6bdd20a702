"""Measure a graph: its tasks by kind, their CPU time, and how much of it no number of cores can share."""

from __future__ import annotations

import gc
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import dask
from dask.callbacks import Callback
from dask.task_spec import DataNode

from causaldask.execution.graph import Graph, Node, kind_of, needed


@dataclass
class Work:
    """CPU seconds. `serial` is the time outside any task, and `chain` that of the longest chain of tasks."""

    by_kind: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    tasks: Counter[str] = field(default_factory=Counter)
    longest_task: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    chain: float = 0.0
    serial: float = 0.0

    @property
    def total(self) -> float:
        return sum(self.by_kind.values()) + self.serial

    @property
    def chain_share(self) -> float:
        """The share of all work that lies on the longest chain of tasks."""
        return self.chain / self.total


@contextmanager
def measured() -> Iterator[Work]:
    """Run the graphs inside in this thread, and time their tasks. The `Work` is complete afterwards.

    Graphs run one after another, so their longest chains add up.
    """
    work, began = Work(), time.process_time()
    ends: dict[Any, float] = {}
    started: dict[Any, float] = {}

    def before(name: Any, *_: object) -> None:
        started[name] = time.process_time()

    def after(name: Any, _value: object, tasks: Any, *_: object) -> None:
        seconds, kind = time.process_time() - started.pop(name), kind_of(name)
        work.by_kind[kind] += seconds
        work.tasks[kind] += 1
        work.longest_task[kind] = max(work.longest_task[kind], seconds)
        ends[name] = seconds + max((ends.get(need, 0.0) for need in tasks[name].dependencies), default=0.0)

    def finish(*_: object) -> None:
        work.chain += max(ends.values(), default=0.0)
        ends.clear()

    # A pass of the garbage collector would be charged to whichever task it met.
    collecting = gc.isenabled()
    gc.disable()
    try:
        with dask.config.set(scheduler="sync"), Callback(pretask=before, posttask=after, finish=finish):
            yield work
    finally:
        if collecting:
            gc.enable()
    work.serial = time.process_time() - began - sum(work.by_kind.values())


def tasks_by_kind(graph: Graph, last: Node) -> Counter[str]:
    tasks = needed(graph.tasks, [last.name])
    return Counter(kind_of(name) for name, task in tasks.items() if not isinstance(task, DataNode))
