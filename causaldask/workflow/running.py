"""Run a graph on the current Dask client if there is one, else on local threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import dask.callbacks
import dask.threaded
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import DataNode
from threadpoolctl import threadpool_limits

from causaldask.workflow.graph import Graph, Node, TaskName

if TYPE_CHECKING:
    from distributed import Client

Tasks = dict[TaskName, Any]
Tick = Callable[[float], object]


def lazy(graph: Graph, last: Node) -> Delayed:
    return Delayed(last.name, _needed(graph.tasks, [last.name]))


def compute(graph: Graph, last: Node, progress: bool = False) -> Any:
    tasks = _needed(graph.tasks, [last.name])
    scheduler = get_scheduler() or dask.threaded.get
    with _progress_bar(_work_in(tasks), progress) as tick:
        if client := getattr(scheduler, "__self__", None):
            for stage in graph.stages:
                _run_stage(client, tasks, [node.name for node in stage if node.name in tasks], tick)
            tasks, scheduler = _needed(tasks, [last.name]), dask.threaded.get
        after_task = (None, None, None, lambda *_: tick(1), None)
        # One task per core: a threaded BLAS in each would only contend.
        with threadpool_limits(1, "blas"):
            return scheduler(tasks, last.name, callbacks=[*dask.callbacks.Callback.active, after_task])


def _run_stage(client: Client, tasks: Tasks, wanted: list[TaskName], tick: Tick) -> None:
    """Compute `wanted` on the cluster, and put their values in place of their tasks."""
    from distributed import as_completed

    wanted = [name for name in dict.fromkeys(wanted) if not isinstance(tasks[name], DataNode)]
    if not wanted:
        return
    needed = _needed(tasks, wanted)
    share = _work_in(needed) / len(wanted)
    layer = MaterializedLayer(needed, annotations={"priority": _earlier_first})
    futures = client.get(HighLevelGraph({"stage": layer}, {"stage": set()}), wanted, sync=False)
    try:
        for batch in as_completed(futures).batches():
            for future, outcome in zip(batch, client.gather(batch), strict=True):
                tasks[future.key] = DataNode(future.key, outcome)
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
