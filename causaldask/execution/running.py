"""Run a graph on the current Dask client if there is one, else on local threads."""

from __future__ import annotations

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask.callbacks
import dask.local
import dask.threaded
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import DataNode
from threadpoolctl import ThreadpoolController

from causaldask.execution.graph import Graph, Node, TaskName, kind_of

if TYPE_CHECKING:
    from distributed import Client

Tasks = dict[TaskName, Any]
Hook = Callable[..., object] | None
Tick = Callable[[float], object]


def lazy(graph: Graph, last: Node) -> Delayed:
    return Delayed(last.name, _needed(graph.tasks, [last.name]))


def compute(graph: Graph, last: Node, progress: bool = False) -> Any:
    tasks = _needed(graph.tasks, [last.name])
    # A few tasks in a row are quicker without a pool of threads.
    scheduler = _chosen_scheduler() or (dask.threaded.get if _work_in(tasks) > 10 else dask.local.get_sync)
    with _progress_bar(_work_in(tasks), progress) as tick:
        if client := getattr(scheduler, "__self__", None):
            for stage in graph.stages:
                _run_stage(client, tasks, [node.name for node in stage if node.name in tasks], tick)
            tasks, scheduler = _needed(tasks, [last.name]), dask.threaded.get
        return _run_locally(scheduler, tasks, last, after=lambda *_: tick(1))


def _chosen_scheduler() -> Callable[..., Any] | None:
    """Asking Dask imports distributed, which takes as long as a small job."""
    return get_scheduler() if "distributed" in sys.modules or dask.config.get("scheduler", None) else None


def compute_here(graph: Graph, last: Node) -> Any:
    """In this thread, for work too light to share out."""
    return _run_locally(dask.local.get_sync, _needed(graph.tasks, [last.name]), last)


def tasks_by_kind(graph: Graph, last: Node) -> Counter[str]:
    tasks = _needed(graph.tasks, [last.name])
    return Counter(kind_of(name) for name, task in tasks.items() if not isinstance(task, DataNode))


def seconds_by_kind(graph: Graph, last: Node) -> dict[str, float]:
    """Run the graph in this thread, and time its tasks."""
    seconds: dict[str, float] = defaultdict(float)

    def clock(sign: int, name: TaskName, *_: object) -> None:
        seconds[kind_of(name)] += sign * time.perf_counter()

    tasks = _needed(graph.tasks, [last.name])
    _run_locally(dask.local.get_sync, tasks, last, partial(clock, -1), partial(clock, 1))
    return seconds


def _run_locally(
    scheduler: Callable[..., Any], tasks: Tasks, last: Node, before: Hook = None, after: Hook = None
) -> Any:
    callbacks = [*dask.callbacks.Callback.active, (None, None, before, after, None)]
    # One task per core: a threaded BLAS in each would only contend.
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        return scheduler(tasks, last.name, callbacks=callbacks)


@lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the BLAS libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _run_stage(client: Client, tasks: Tasks, wanted: list[TaskName], tick: Tick) -> None:
    """Compute `wanted` on the cluster, and put their values in place of their tasks."""
    from distributed import as_completed

    wanted = [name for name in dict.fromkeys(wanted) if not isinstance(tasks[name], DataNode)]
    if not wanted:
        return
    needed = _needed(tasks, wanted)
    share = _work_in(needed) / len(wanted)
    # The scheduler may still remember an earlier stage, so each stage has keys of its own.
    token = uuid4().hex
    keys = {name: (f"{kind_of(name)}-{token}", name[1]) for name in needed}
    names = {key: name for name, key in keys.items()}
    renamed = {keys[name]: task.substitute(keys, key=keys[name]) for name, task in needed.items()}
    layer = MaterializedLayer(renamed, annotations={"priority": _earlier_first})
    stage = HighLevelGraph({"stage": layer}, {"stage": set()})
    futures = client.get(stage, [keys[name] for name in wanted], sync=False)
    try:
        for batch in as_completed(futures).batches():
            for future, outcome in zip(batch, client.gather(batch), strict=True):
                tasks[names[future.key]] = DataNode(names[future.key], outcome)
                future.release()
                tick(share)
    finally:
        for future in futures:
            future.release()


def _earlier_first(name: TaskName) -> int:
    return -name[1]


def _needed(tasks: Tasks, wanted: list[TaskName]) -> Tasks:
    found, pending = {}, list(wanted)
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = tasks[name]
            pending.extend(tasks[name].dependencies)
    return found


def _work_in(tasks: Tasks) -> int:
    return sum(not isinstance(task, DataNode) for task in tasks.values())


@contextmanager
def _progress_bar(total: int, shown: bool) -> Iterator[Tick]:
    if not shown:
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar}| {elapsed} spent, {remaining} left"
    with tqdm(total=total, delay=1, leave=False, bar_format=layout) as bar:
        yield lambda steps: bar.update(min(steps, total - bar.n))
