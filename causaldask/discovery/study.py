"""Find which variables drive which."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from dask.delayed import Delayed

from causaldask.discovery.labelling import Labels, label
from causaldask.discovery.methods.base import Method
from causaldask.discovery.methods.choice import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.result import Result
from causaldask.ensemble.conclusion import Conclusion
from causaldask.errors import InputError
from causaldask.execution import limits
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute, lazy
from causaldask.execution.runs import Run
from causaldask.io.opening import open_series
from causaldask.io.series import Series
from causaldask.learners import registry
from causaldask.options.keywords import takes


@takes(DiscoverOptions)
def discover(data: Any, **options: Any) -> Result:
    """Find the causal graph of a set of time series.

    The work runs on the current Dask client if there is one, else on local threads.

    Parameters
    ----------
    data : a path, a glob, a list of paths, an xarray Dataset or DataArray, a DataFrame, or a 2-D array with
        time first.
    """
    settings = DiscoverOptions.of(options)
    run, graph, last = _prepared(data, settings)
    with run.connected():
        return compute(graph, last, settings.progress)


@takes(DiscoverOptions)
def delayed(data: Any, **options: Any) -> Delayed:
    """The task graph of `discover`, to visualize, or to compute later for the Result.

    Parameters
    ----------
    data : as for `discover`.
    """
    settings = DiscoverOptions.of(options)
    if settings.cluster or settings.scheduler or settings.workers:
        raise InputError(
            "a delayed graph runs where it is computed: call compute() inside causaldask.cluster"
        )
    return lazy(*_prepared(data, settings)[1:])


def _prepared(data: Any, options: DiscoverOptions) -> tuple[Run, Graph, Node]:
    series = open_series(data, options)
    method = choose_method(series, options)
    advice = "choose fewer variables or lags, or with method 'paper' more partitions"
    limits.check_task_memory(method.memory(1)[1], advice, options)
    run = Run("discover", data, options, series.paths)
    return run, *build(data, series, method, run.graph())


def build(data: Any, series: Series, method: Method, graph: Graph) -> tuple[Graph, Node]:
    """Add a discovery to `graph`.

    The node's value is the Result, and it lists its run in the graph's store.
    """
    run = (
        Run("discover", data, method.options, series.paths)
        if graph.store
        else Run("discover", data, _storeless(method.options), series.paths)
    )
    conclusion, cuts = method.build(Reader(graph, series))
    labels = Labels(series.names, list(method.learners), method.periods)
    settings = {
        "learners": [registry.label(learner) for learner in method.learners.values()],
        "anomalies": method.question.steps.anomalies,
    }
    record = {
        "account": [*series.account, *method.notes],
        "settings": settings,
        "stored": {"method": method.name, "labels": asdict(labels), "cuts": cuts},
    }
    return graph, graph.finish("result", partial(_finish, run, labels, record), conclusion)


def _storeless(options: DiscoverOptions) -> DiscoverOptions:
    return type(options).of(options.given() | {"store": None})


def _finish(
    run: Run, labels: Labels, record: Mapping[str, Any], entries: dict[str, str], conclusion: Conclusion
) -> Result:
    run.entries = entries
    return labelled(conclusion, labels, run.record(**record))


def labelled(conclusion: Conclusion, labels: Labels, attributes: Mapping[str, Any]) -> Result:
    """`attributes` are those of the run. What the method chose and found is added."""
    added = {
        "settings": attributes["settings"] | {"max_lag": conclusion.findings.links.kept.shape[2] - 1},
        "account": [*attributes["account"], *conclusion.account],
        "diagnostics": conclusion.diagnostics,
    }
    return Result(label(conclusion.findings, labels, {**attributes, **added}))
