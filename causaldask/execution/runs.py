"""One run of a study: where it computes, what it keeps in a store, and the record that it leaves.

A study opens its input, builds a graph, runs it, and labels the result::

    series = open_series(data, settings)
    run = Run("effects", data, settings, series.paths)
    graph = run.graph()
    [estimates] = run.compute(graph, build(Reader(graph, series)))
    return label(estimates, run.record(account=series.account))
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from causaldask.errors import InputError
from causaldask.execution.clusters.entry import connect
from causaldask.execution.graph import Graph, Node, remarks_among
from causaldask.execution.provenance import paths_of, provenance
from causaldask.execution.running import compute, lazy
from causaldask.execution.store import RunStore, digest
from causaldask.files import PathLike
from causaldask.options.cluster import ClusterOptions
from causaldask.options.run import RunOptions

if TYPE_CHECKING:
    from dask.delayed import Delayed


class Run:
    """A study at work. It holds none of the data.

    Parameters
    ----------
    command : the study's name, as a function and as a command.
    data : its first argument, as the user gave it.
    options : its checked options, which are also `ClusterOptions`.
    inputs : the files that it reads. Every worker must see them.
    other_data : further inputs by keyword, as the user gave them, such as a map's `driver`.
    """

    def __init__(
        self, command: str, data: object, options: RunOptions, inputs: Iterable[str], **other_data: object
    ) -> None:
        self.command, self.options, self.inputs = command, options, list(dict.fromkeys(inputs))
        self.store = _open_store(options, self.inputs)
        self.entries: dict[str, str] = {}
        other_data = {name: value for name, value in other_data.items() if _is_given(value)}
        self._provenance = provenance(command, data, options, other_data=other_data)
        self._typed = [paths_of(value) for value in (data, *other_data.values())]
        self._connected = False

    def graph(self) -> Graph:
        """An empty task graph on this run's store. A run may compute several, one after another."""
        return Graph(self.store)

    @contextmanager
    def connected(self, *folders: PathLike) -> Iterator[None]:
        """Keep one cluster up for all that is computed inside. Its workers must also see `folders`."""
        if self._connected:
            yield
            return
        shared = [*self.inputs, *folders, *([self.store.root] if self.store else [])]
        with connect(cast(ClusterOptions, self.options), shared):
            self._connected = True
            try:
                yield
            finally:
                self._connected = False

    def compute(self, graph: Graph, *nodes: Node) -> list[Any]:
        """The values of `nodes`, computed where the options say.

        On a cluster, a graph with stages runs those there and the rest on the driver. One without runs
        there whole.
        """
        if not graph.stages:
            graph.stage(nodes)
        with self.connected():
            entries, *values = compute(
                graph, graph.finish("collect", _collect, *nodes), self.options.progress
            )
        self.entries |= entries
        return values

    def delayed(self, graph: Graph, finish: Callable[..., Any], *nodes: Node) -> Delayed:
        """`finish(run, *values)`, to be computed later. It may call `run.record`."""
        return lazy(graph, graph.finish("result", partial(self._finish, finish), *nodes))

    def record(
        self,
        account: Iterable[str] = (),
        settings: Mapping[str, Any] | None = None,
        stored: Mapping[str, Any] | None = None,
        **attributes: Any,
    ) -> dict[str, Any]:
        """List the finished run in its store, if it has one, and return the attributes for its result.

        Parameters
        ----------
        account : what was done to the data, a line each.
        settings : the options that were left open, as they turned out.
        stored : JSON for the store alone, such as what `assemble` needs.
        attributes : more attributes, beside `settings`, `command`, `versions`, `inputs` and `account`.
        """
        settings = {**self._provenance["settings"], **(settings or {})}
        own = {
            "settings": settings,
            "inputs": self.inputs,
            "account": [*account, *remarks_among(self.entries)],
        }
        attributes = self._provenance | own | attributes
        if self.store:
            entries = {label: key for label, key in self.entries.items() if key}
            # A run on the same files takes the place of the last one, whose entries can then be pruned.
            data = (self.inputs, self._typed[1:]) if all(self._typed) else sorted(entries.values())
            run = {"kind": self.command, "finished": datetime.now(UTC).isoformat(), "entries": entries}
            name = digest(self.command, data, settings)[:8]
            self.store.record_run(name, {**run, "attributes": attributes, **(stored or {})})
        return attributes

    def _finish(self, finish: Callable[..., Any], entries: dict[str, str], *values: Any) -> Any:
        self.entries |= entries
        return finish(self, *values)


def _collect(*values: Any) -> tuple[Any, ...]:
    return values


def _is_given(value: object) -> bool:
    return bool(value) if isinstance(value, list | tuple) else value is not None


def _open_store(options: RunOptions, inputs: Iterable[str]) -> RunStore | None:
    if options.store is None:
        return None
    root = os.path.realpath(os.path.expanduser(options.store))
    for source in map(os.path.realpath, inputs):
        if os.path.commonpath([root, source]) == source:
            raise InputError(
                f"the store '{options.store}' lies inside the input '{source}': put it elsewhere"
            )
    return RunStore.create(root)
