"""Find which variables drive which."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from dask.delayed import Delayed

from causaldask.discovery.labelling import Labels, label
from causaldask.discovery.methods import Method, choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.result import Result
from causaldask.ensemble.conclusion import Conclusion
from causaldask.errors import InputError
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute, lazy
from causaldask.execution.runs import new_graph, place, provenance, takes
from causaldask.execution.store import RunStore, digest
from causaldask.io import Series, open_series
from causaldask.learners import registry


@takes(DiscoverOptions)
def discover(data: Any, **options: Any) -> Result:
    """Find the causal graph of a set of time series.

    `data` is a path, a glob, a list of paths, an xarray Dataset or DataArray, a DataFrame, or a 2-D array
    with time first. The work runs on the current Dask client if there is one, else on local threads.
    """
    settings = DiscoverOptions.of(options)
    series = open_series(data, settings)
    method = choose_method(series, settings)
    graph, last = build(data, series, method, new_graph(settings, series.paths))
    with place(settings, graph, series.paths):
        return compute(graph, last, settings.progress)


@takes(DiscoverOptions)
def delayed(data: Any, **options: Any) -> Delayed:
    """The task graph of `discover`, to visualize, or to compute later for the Result."""
    settings = DiscoverOptions.of(options)
    if settings.cluster or settings.scheduler or settings.workers:
        raise InputError(
            "a delayed graph runs where it is computed: call compute() inside causaldask.cluster"
        )
    series = open_series(data, settings)
    return lazy(*build(data, series, choose_method(series, settings), new_graph(settings, series.paths)))


@dataclass(frozen=True)
class Run:
    """All that a result says beyond its findings. A store keeps it, as JSON, for reassembly."""

    method: str
    labels: Labels
    attributes: dict[str, Any]
    cuts: dict[str, Any]

    def result(self, conclusion: Conclusion) -> Result:
        settings = self.attributes["settings"] | {"max_lag": conclusion.findings.links.kept.shape[2] - 1}
        attributes = self.attributes | {
            "settings": settings,
            "account": [*self.attributes["account"], *conclusion.account],
            "diagnostics": conclusion.diagnostics,
        }
        return Result(label(conclusion.findings, self.labels, attributes))


def build(data: Any, series: Series, method: Method, graph: Graph) -> tuple[Graph, Node]:
    attributes = provenance("discover", data, method.options)
    attributes["settings"] |= {
        "method": method.name,
        "learners": [registry.label(learner) for learner in method.learners.values()],
        "anomalies": method.question.anomalies,
    }
    attributes |= {"account": [*series.account, *method.notes], "inputs": list(series.paths)}
    conclusion, cuts = method.build(Reader(graph, series))
    run = Run(method.name, Labels(series.names, list(method.learners), method.periods), attributes, cuts)
    return graph, graph.finish("result", partial(_finish, run, graph.store), conclusion)


def _finish(run: Run, store: RunStore | None, entries: dict[str, str], conclusion: Conclusion) -> Result:
    if store:
        # A run on the same files takes the place of the last one, whose entries can then be pruned.
        name = digest(run.attributes["inputs"] or sorted(entries.values()), run.attributes["settings"])[:8]
        finished = datetime.now(UTC).isoformat()
        store.record_run(name, {"kind": "discover", "finished": finished, "entries": entries, **asdict(run)})
    return run.result(conclusion)
