"""Run a graph's stages on a cluster, and bring each value to the driver, where no lost job can take it."""

from __future__ import annotations

import operator
import pickle
import sys
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle
import dask
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Alias, DataNode, Task
from distributed import Client, Future

from causaldask.execution.clusters.supervised import TICK
from causaldask.execution.clusters.watchdog import check
from causaldask.execution.graph import Node, TaskName, Tasks, kind_of, needed, work_in

Futures = dict[Any, Future]


def run_stages(
    client: Client,
    tasks: Tasks,
    futures: Futures,
    stages: list[list[Node]],
    last: Node,
    tick: Callable[[float], object],
) -> None:
    """Put the values of the stages' nodes in place of their `tasks`.

    `futures` hold what the tasks take from a cluster, and gain what a later stage will.
    """
    _bring_over(client, tasks, futures)
    for stage in stages:
        names = dict.fromkeys(node.name for node in stage if node.name in tasks)
        if not (wanted := [name for name in names if not isinstance(tasks[name], DataNode)]):
            continue
        own = needed(tasks, wanted)
        shared = _shared(tasks, own, wanted, last)
        submitted = _submit(client, own, [*wanted, *shared])
        for name in shared:
            future = submitted.pop(name)
            futures[future.key], tasks[name] = future, Alias(name, future.key)
        try:
            share = work_in(own) / len(wanted)
            for name, outcome in _as_finished(client, submitted):
                tasks[name] = DataNode(name, outcome)
                tick(share)
        finally:
            for future in submitted.values():
                future.release()


def _bring_over(client: Client, tasks: Tasks, futures: Futures) -> None:
    """Data that were persisted on another cluster pass through the driver, a piece at a time."""
    moved = {}
    for key, future in list(futures.items()):
        if future.client.scheduler.address != client.scheduler.address:
            [copy] = client.scatter([future.result()], hash=False)
            moved[key], futures[copy.key] = copy.key, copy
    if moved:
        tasks.update({name: task.substitute(moved) for name, task in tasks.items()})


def _shared(tasks: Tasks, own: Tasks, wanted: list[TaskName], last: Node) -> list[TaskName]:
    """The other tasks of this stage that later work needs too. Their values stay on the cluster."""
    later = needed(tasks, [last.name], known=own)
    return [name for name in own.keys() & later.keys() - {*wanted} if isinstance(own[name], Task)]


def _submit(client: Client, tasks: Tasks, wanted: list[TaskName]) -> dict[TaskName, Future]:
    # The scheduler may still remember an earlier stage, so each stage has keys of its own.
    token = uuid4().hex
    keys = {name: (f"{kind_of(name)}-{token}", name[1]) for name in tasks}
    renamed = {keys[name]: _sealed(task.substitute(keys, key=keys[name])) for name, task in tasks.items()}
    layer = MaterializedLayer(renamed, annotations={"priority": _earlier_first})
    graph = HighLevelGraph({"stage": layer}, {"stage": set()})
    # The earlier stages' values are in the graph on purpose.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        return dict(zip(wanted, client.get(graph, [keys[name] for name in wanted], sync=False), strict=True))


def _sealed(task: Any) -> Any:
    """The same task, unpickled only as it runs.

    A worker that cannot unpickle what the scheduler sends it drops out, before it can be asked what it lacks.
    """
    if isinstance(task, DataNode):
        return Task(task.key, pickle.loads, cloudpickle.dumps(task()))
    if isinstance(task, Task):
        return Task(
            task.key, operator.call, Task(None, pickle.loads, cloudpickle.dumps(task.func)), *task.args
        )
    return task


def _earlier_first(name: TaskName) -> int:
    return -name[1]


def _as_finished(client: Client, futures: dict[TaskName, Future]) -> Iterator[tuple[TaskName, Any]]:
    """Raises ClusterError if the wait is hopeless, or if a worker that took part was unfit."""
    names, finished = {future.key: name for name, future in futures.items()}, SimpleQueue[Future]()
    for future in futures.values():
        future.add_done_callback(finished.put)
    while names:
        check(client)
        try:
            batch = [finished.get(timeout=TICK)]
        except Empty:
            continue
        batch += [finished.get() for _ in range(finished.qsize())]
        for future, outcome in zip(batch, client.gather(batch), strict=True):
            future.release()
            yield names.pop(future.key), outcome
    check(client, newcomers=True)
