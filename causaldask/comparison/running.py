"""Find a graph for each input or member, side by side in one task graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from causaldask.comparison.sources import Entrant
from causaldask.discovery.methods.choice import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.result import Result
from causaldask.discovery.study import build
from causaldask.errors import InputError
from causaldask.execution.graph import Graph, Node
from causaldask.execution.running import compute
from causaldask.execution.runs import Run
from causaldask.io.opening import open_series
from causaldask.io.series import Series


class Opened(NamedTuple):
    """`data` is as the user gave it, for the command that repeats the discovery."""

    data: Any
    series: Series


def opened(entrant: Entrant, options: DiscoverOptions, by_member: bool) -> list[Entrant]:
    """The same with its data opened, or an entrant for each of its members."""
    if isinstance(entrant.given, Result):
        return [entrant]
    with _naming(entrant.name):
        series = open_series(entrant.given, options)
    if not by_member or len(series.members) == 1:
        return [Entrant(entrant.name, Opened(entrant.given, series), series.paths)]
    alone = {member.label: replace(series, members=(member,)) for member in series.members}
    return [
        Entrant(f"{entrant.name} {label}".strip(), Opened(own, own), own.paths)
        for label, own in alone.items()
    ]


def discover_each(run: Run, entrants: Sequence[Entrant], options: DiscoverOptions) -> dict[str, Result]:
    """Of entrants whose data are opened."""
    graph, lasts = task_graph(run.graph(), entrants, options)
    with run.connected():
        results = compute(graph, graph.gather("results", lasts), options.progress)
    return dict(zip((entrant.name for entrant in entrants), results, strict=True))


def task_graph(
    graph: Graph, entrants: Sequence[Entrant], options: DiscoverOptions
) -> tuple[Graph, list[Node]]:
    """A cluster runs stages in turn, so the discoveries share their first stage, their second, and so on."""
    lasts, stages = [], []
    for name, (data, series), _ in entrants:
        with _naming(name):
            lasts.append(build(data, series, choose_method(series, options), graph)[1])
        stages.append(graph.stages)
        graph.stages = []
    graph.stages = [list(chain(*together)) for together in zip_longest(*stages, fillvalue=[])]
    return graph, lasts


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None
