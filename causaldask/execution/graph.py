"""A Dask task graph whose finished pieces can be kept in a run store.

A piece of data is keyed by its content, and a piece of work by its settings and the keys of its inputs.
Work that the store already holds enters the graph as a constant, so the tasks behind it never run.
Tasks are added in the order in which they should run.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from dask.task_spec import DataNode, Task, TaskRef
from dask.typing import Key

from causaldask import __version__
from causaldask.errors import InputError
from causaldask.execution.foreign import ForeignTasks
from causaldask.execution.store import FORMAT, RunStore, digest
from causaldask.wording import collecting_remarks

FAN_IN = 8
_RELEASE = (__version__, FORMAT)  # in every key, so that no run meets the entries of other code
ADOPTED = "input"  # the title of the tasks that come with a lazy input
_REMARK = "remark/"  # among entries, the start of a label that is a line for the account and has no key
TaskName = tuple[str, int]
Tasks = dict[TaskName, Any]


class Node(NamedTuple):
    """A task, and its store key where that is known before anything runs."""

    name: TaskName
    key: str | None = None


class Keep(NamedTuple):
    """Store a task's value, a dataclass of type `kind`, and list it in the run under `label`."""

    kind: type
    label: str


@dataclass(frozen=True)
class Outcome:
    """A task's value, its key, and the stored entries that went into it, by label."""

    value: Any
    key: str | None
    entries: dict[str, str]

    def __sizeof__(self) -> int:
        return _bytes_in(self.value)


def _bytes_in(value: Any) -> int:
    """A cluster runs a task where most of its inputs' bytes are.

    Dask's own measure does not look inside a dataclass, and reads a lazy xarray variable whole. What many
    variables share, such as their file's metadata, is visited once.
    """
    total, pending, seen = 0, [value], set()
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen.add(id(item))
        item = getattr(item, "__dict__", item) if is_dataclass(item) else item
        if isinstance(item, dict | list | tuple):
            pending.extend(item.values() if isinstance(item, dict) else item)
        else:
            total += item.nbytes if isinstance(item, np.ndarray) else sys.getsizeof(item)
    return total


class Graph:
    def __init__(self, store: RunStore | None = None) -> None:
        self.store = store
        self.tasks: Tasks = {}
        self.stages: list[list[Node]] = []
        self.futures: dict[Key, Any] = {}  # what the tasks take from a cluster
        self._foreign, self._adopted = ForeignTasks(), dict[Key, Node]()
        self._token = uuid4().hex

    def constant(self, value: object, key: str | None = None, entries: dict[str, str] | None = None) -> Node:
        name = self._name("constant")
        self.tasks[name] = DataNode(name, Outcome(value, key, entries or {}))
        return Node(name, key)

    def adopt(self, collection: Any, keys: Iterable[Key], after: Node | None = None) -> list[Node]:
        """The nodes of some `keys` of a lazy or persisted Dask collection, such as an array's blocks.

        Each of its tasks joins this graph when it is first needed, and waits until `after` is done. It runs
        once, however many blocks, collections and stages use it, so its value is held until the last has.
        """
        self._foreign.include(collection)
        keys = list(keys)
        pending = keys[::-1]
        while pending:
            if (key := pending[-1]) in self._adopted:
                pending.pop()
                continue
            needs = self._foreign.needs(key)
            if missing := [need for need in needs if need not in self._adopted]:
                pending += missing
            elif key in self._foreign.futures:
                self.futures[key], name = self._foreign.futures[key], self._name(ADOPTED)
                self.tasks[name] = Task(name, Outcome, TaskRef(key), None, {})
                self._adopted[key] = Node(name)
            else:
                inputs = [*map(self._adopted.__getitem__, needs), *([after] if after else [])]
                self._adopted[key] = self.task(ADOPTED, self._foreign.function(key, needs), *inputs)
        return [self._adopted[key] for key in keys]

    def recall(self, entries: dict[str, str], keep: Keep) -> Node:
        """A value that a finished run kept."""
        key = entries.get(keep.label)
        value = self.store.get(key, keep.kind) if self.store and key else None
        if value is None:
            raise InputError(
                f"the store's entry for {keep.label} is missing or damaged: repeat the run to mend it"
            )
        return self.constant(value, key)

    def source(self, title: str, function: Callable[..., Any], *inputs: Node, stamp: str | None) -> Node:
        """A task that returns an array of data. `stamp` changes whenever that array may have."""
        if self.store is None:
            return self.task(title, function, *inputs)
        stamp = stamp and digest(stamp, *_RELEASE)
        key = self.store.recall(stamp) if stamp else None
        return Node(self._add(title, partial(_read, self.store, stamp, function), inputs), key)

    def task(
        self,
        title: str,
        function: Callable[..., Any],
        *inputs: Node,
        settings: object = None,
        keep: Keep | None = None,
    ) -> Node:
        """Call `function` on the values of `inputs`.

        The repr of `settings` must cover all else that shapes the value. Without settings a task has no
        key, and neither it nor the tasks after it can be kept.
        """
        recipe = None if self.store is None or settings is None else digest(title, settings, *_RELEASE)
        key = _key(recipe, inputs)
        if self.store and keep and key and (value := self.store.get(key, keep.kind)) is not None:
            return self.constant(value, key, {keep.label: key} | _labelled(self.store.remarks(key)))
        return Node(self._add(title, partial(_work, self.store, recipe, keep, function), inputs), key)

    def reduce(self, title: str, merge: Callable[..., Any], nodes: Sequence[Node], to: int = 1) -> list[Node]:
        """Merge neighbours, level by level, until at most `to` nodes are left."""
        while len(nodes) > to:
            groups = [nodes[i : i + FAN_IN] for i in range(0, len(nodes), FAN_IN)]
            nodes = [self.task(title, merge, *group) if len(group) > 1 else group[0] for group in groups]
        return list(nodes)

    def stage(self, nodes: Sequence[Node]) -> None:
        """On a cluster, bring these values to the driver as they finish, where no lost job can take them."""
        self.stages.append(list(nodes))

    def finish(self, title: str, function: Callable[..., Any], *inputs: Node) -> Node:
        """The last task. `function` gets the stored entries behind `inputs`, then their values."""
        return Node(self._add(title, partial(_finish, function), inputs))

    def gather(self, title: str, finished: Sequence[Node]) -> Node:
        """A list of the values of several last tasks, to compute them together."""
        return Node(self._add(title, _listed, finished))

    def _add(self, title: str, function: Callable[..., Any], inputs: Sequence[Node]) -> TaskName:
        name = self._name(title)
        self.tasks[name] = Task(name, function, *(TaskRef(node.name) for node in inputs))
        return name

    def _name(self, title: str) -> TaskName:
        return f"{title}-{self._token}", len(self.tasks)


def kind_of(name: TaskName) -> str:
    return name[0].rpartition("-")[0]


def needed(tasks: Tasks, wanted: list[TaskName], known: Collection[TaskName] = ()) -> Tasks:
    """`wanted` and the tasks behind them, as far back as the `known` ones. Futures are no tasks."""
    found, pending = {}, list(wanted)
    while pending:
        if (name := pending.pop()) not in found and name in tasks:
            found[name] = tasks[name]
            if name not in known:
                pending.extend(tasks[name].dependencies)
    return found


def work_in(tasks: Tasks) -> int:
    return sum(not isinstance(task, DataNode) for task in tasks.values())


def _key(recipe: str | None, inputs: Sequence[Node | Outcome]) -> str | None:
    keys = [item.key for item in inputs]
    return digest(recipe, keys) if recipe and all(keys) else None


def _entries(inputs: Sequence[Outcome]) -> dict[str, str]:
    return {label: key for item in inputs for label, key in item.entries.items()}


def remarks_among(entries: dict[str, str]) -> list[str]:
    """The lines that the tasks behind some entries have made for the account."""
    return sorted(label.removeprefix(_REMARK) for label in entries if label.startswith(_REMARK))


def _labelled(remarks: Iterable[str]) -> dict[str, str]:
    return {_REMARK + line: "" for line in remarks}


def _called(function: Callable[..., Any], inputs: Sequence[Outcome]) -> tuple[Any, dict[str, str]]:
    with collecting_remarks() as remarks:
        return function(*(item.value for item in inputs)), _entries(inputs) | _labelled(remarks)


def _read(store: RunStore, stamp: str | None, function: Callable[..., Any], *inputs: Outcome) -> Outcome:
    values, entries = _called(function, inputs)
    key = digest(values)
    if stamp:
        store.remember(stamp, key)
    return Outcome(values, key, _labelled(remarks_among(entries)))


def _work(
    store: RunStore | None,
    recipe: str | None,
    keep: Keep | None,
    function: Callable[..., Any],
    *inputs: Outcome,
) -> Outcome:
    key = _key(recipe, inputs)
    if not (store and keep and key):
        value, entries = _called(function, inputs)
        return Outcome(value, key, entries)
    if (value := store.get(key, keep.kind)) is None:
        value, entries = _called(function, inputs)
        store.keep_remarks(key, remarks_among(entries))
        store.put(key, value)
    remarks = [*remarks_among(_entries(inputs)), *store.remarks(key)]
    return Outcome(value, key, {keep.label: key} | _labelled(remarks))


def _finish(function: Callable[..., Any], *inputs: Outcome) -> Any:
    return function(_entries(inputs), *(item.value for item in inputs))


def _listed(*values: Any) -> list[Any]:
    return list(values)
