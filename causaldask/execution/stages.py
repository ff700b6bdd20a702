"""Run a graph's stages on a cluster, and bring each value to the driver, where no lost job can take it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Alias, DataNode
from distributed import Client, Future, as_completed

from causaldask.execution.graph import ADOPTED, Node, TaskName, Tasks, kind_of, needed, work_in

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
        shared = _shared_input(tasks, own, wanted, last)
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


def _shared_input(tasks: Tasks, own: Tasks, wanted: list[TaskName], last: Node) -> list[TaskName]:
    """The tasks of a lazy input that this stage runs and that later work needs too."""
    adopted = {name for name in own if kind_of(name) == ADOPTED} - {*wanted}
    if not adopted:
        return []
    return list(adopted & needed(tasks, [last.name], known={*adopted, *wanted}).keys())


def _submit(client: Client, tasks: Tasks, wanted: list[TaskName]) -> dict[TaskName, Future]:
    # The scheduler may still remember an earlier stage, so each stage has keys of its own.
    token = uuid4().hex
    keys = {name: (f"{kind_of(name)}-{token}", name[1]) for name in tasks}
    renamed = {keys[name]: task.substitute(keys, key=keys[name]) for name, task in tasks.items()}
    layer = MaterializedLayer(renamed, annotations={"priority": _earlier_first})
    graph = HighLevelGraph({"stage": layer}, {"stage": set()})
    return dict(zip(wanted, client.get(graph, [keys[name] for name in wanted], sync=False), strict=True))


def _earlier_first(name: TaskName) -> int:
    return -name[1]


def _as_finished(client: Client, futures: dict[TaskName, Future]) -> Iterator[tuple[TaskName, Any]]:
    names = {future.key: name for name, future in futures.items()}
    for batch in as_completed(futures.values(), loop=client.loop).batches():
        for future, outcome in zip(batch, client.gather(batch), strict=True):
            future.release()
            yield names[future.key], outcome
