"""The tasks behind a user's Dask collection, as plain functions of what they need."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask.core
from dask.task_spec import DataNode, GraphNode, Task, TaskRef
from dask.typing import Key


class ForeignTasks:
    """The graphs of any number of collections, by key. `futures` are their pieces that lie on a cluster."""

    def __init__(self) -> None:
        self.tasks: dict[Key, Any] = {}
        self.futures: dict[Key, Any] = {}
        self._layers: set[str] = set()

    def include(self, collection: Any) -> None:
        for name, layer in collection.__dask_graph__().layers.items():
            if name not in self._layers:
                self._layers.add(name)
                self.tasks.update(layer)

    def needs(self, key: Key) -> list[Key]:
        """The keys whose values the task takes. Any future that it holds joins `futures`."""
        task = self.tasks.get(key)
        self.futures |= {future.key: future for future in _futures_in(task)}
        if key in self.futures:
            return []
        if isinstance(task, GraphNode):
            return list(task.dependencies)
        return list({*dask.core.get_dependencies(self.tasks, key), *(f.key for f in _futures_in(task))})

    def function(self, key: Key, needs: list[Key]) -> Callable[..., Any]:
        """Takes the values of `needs`, and ignores any after them."""
        return partial(_evaluate, self.tasks[key], needs)


def _futures_in(task: Any) -> Iterator[Any]:
    """distributed's `futures_of` does not look inside tasks."""
    if isinstance(task, TaskRef) and hasattr(task, "client"):
        yield task
    elif isinstance(task, Task):
        yield from _futures_in([*task.args, *task.kwargs.values()])
    elif type(task) in (tuple, list):
        for item in task:
            yield from _futures_in(item)


def _evaluate(task: Any, needs: list[Key], *values: Any) -> Any:
    """A task is an object, a reference to another, or a value or tuple in Dask's older notation."""
    known = dict(zip(needs, values, strict=False))
    if isinstance(task, GraphNode):
        return task(known)
    if isinstance(task, TaskRef):
        return known[task.key]
    return dask.core.get({"task": task} | {key: DataNode(key, value) for key, value in known.items()}, "task")
