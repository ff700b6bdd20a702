"""What is to be predicted, and from what. All of it is settled on the training part alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.graph import Graph, Node
from causaldask.execution.limits import MOST_COLUMNS
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute
from causaldask.execution.store import RunStore
from causaldask.forecasting.models.training import FEWEST_ROWS
from causaldask.forecasting.options import MOST_HORIZON, TrainingOptions
from causaldask.forecasting.tasks import inputs
from causaldask.forecasting.tasks.design import Design, Feature, Normal, variables_of
from causaldask.forecasting.tasks.parents import discover_parents
from causaldask.forecasting.tasks.survey import Survey, climatologies, steadiest, survey
from causaldask.io import Climatology, Series
from causaldask.options.base import suggest
from causaldask.wording import counted, listed

USUAL_LAG = 3


class Runner:
    """Runs one graph after another on a store, and lists the entries that they use."""

    def __init__(self, store: RunStore | None, progress: bool) -> None:
        self.store, self.progress, self.entries = store, progress, dict[str, str]()

    def reader(self, series: Series) -> Reader:
        return Reader(Graph(self.store), series)

    def run(self, graph: Graph, nodes: Sequence[Node]) -> list[Any]:
        """On a cluster, `nodes` are computed there, unless the graph has its own stages."""
        if not graph.stages:
            graph.stage(nodes)
        entries, *values = compute(graph, graph.finish("collect", _collect, *nodes), self.progress)
        self.entries |= entries
        return values


def _collect(*values: Any) -> list[Any]:
    return list(values)


@dataclass(frozen=True, eq=False)
class Problem:
    series: Series
    training: Series
    design: Design
    baseline: Design
    labels: dict[float, str]  # the text behind the target's values
    order: np.ndarray | None  # where each row was, if the rows are shuffled
    notes: list[str]


def open_problem(data: Any, options: TrainingOptions) -> tuple[inputs.Opened, str]:
    """The input, and the name of the target."""
    if options.target and options.variables:
        options = replace(options, variables=(*options.variables, options.target))
    opened = inputs.open_for(options.target, data, options, options.features == "columns")
    names = opened.series.names
    if not options.target and len(names) > 1:
        raise InputError(f"say what to predict: give target, one of {listed(names)}")
    target = options.target or names[0]
    if target not in names:
        raise InputError(f"there is no variable {target!r} to predict{suggest(target, names)}")
    if opened.labels and options.classes is False:
        raise InputError(f"{target} holds text, which can only be predicted as classes")
    _check_size(opened.series, options)
    return opened, target


def _check_size(series: Series, options: TrainingOptions) -> None:
    lags = 0 if options.features == "columns" else options.max_lag or USUAL_LAG
    lengths = inputs.training_part(series, options.holdout).lengths
    reach = lags and options.horizon + lags - 1
    if sum(max(length - reach, 0) for length in lengths) < FEWEST_ROWS:
        raise InputError(
            f"{counted(max(lengths), 'row')} would be left for training, and a model needs "
            f"{FEWEST_ROWS + reach:,}: bring a longer record, or lower holdout, horizon or max_lag"
        )
    if options.horizon > MOST_HORIZON:
        raise InputError(f"horizon must be at most {MOST_HORIZON:,}: resample to a longer step")
    if (columns := len(series.names) * lags) > MOST_COLUMNS:
        raise InputError(f"that makes {columns:,} features, over the limit of {MOST_COLUMNS:,}: choose fewer")


def pose(opened: inputs.Opened, target: str, options: TrainingOptions, runner: Runner) -> Problem:
    series, order, timeless = opened.series, None, options.features == "columns"
    if timeless and inputs.is_sorted_by(inputs.training_part(series, options.holdout), target):
        series, order = inputs.shuffled(series, options.seed)
    training = inputs.training_part(series, options.holdout)
    reader = runner.reader(training)
    cycles = [] if timeless or opened.labels or options.anomalies is False else climatologies(reader)
    found, *fitted = runner.run(reader.graph, [survey(reader, target), *cycles])
    classes = _classes(target, found, opened.labels, options.classes)
    fitted = [] if classes else fitted
    notes = found.cleaning.describe(series.names)
    trend = fitted[0].trend[1:, series.names.index(target)] if fitted else np.zeros(0)
    usable = _usable(series.names, target, found, notes)
    features, everything = _features(training, target, usable, classes, options, runner)
    if not features or (options.features == "parents" and trend.any()):
        # Discovery sees anomalies, which do not show that the latest values tell the current level.
        own = {(target, options.horizon + step) for step in range(options.max_lag or USUAL_LAG)}
        notes.append(f"{target} has {'a trend' if features else 'no parent'}, so its own past is a feature")
        features = tuple(sorted({*features, *own}))

    def design(chosen: tuple[Feature, ...]) -> Design:
        normal = _normal(series, variables_of(target, chosen), fitted)
        return Design(
            target, chosen, 0 if timeless else options.horizon, classes, normal, bool(trend[1:].any())
        )

    ours, baseline = design(features), design(everything if options.baseline_features == "lags" else features)
    return Problem(series, training, ours, baseline, opened.labels, order, [*notes, *_removed(ours)])


def _classes(target: str, found: Survey, labels: dict[float, str], asked: bool | None) -> tuple[float, ...]:
    values = found.values.tolist()
    if not values:
        raise InputError(f"{target} has no value in the training part")
    if not (bool(labels) or values == [0, 1] if asked is None else asked):
        return ()
    if len(values) > inputs.MOST_CLASSES:
        raise inputs.too_many_classes(target)
    if len(values) < 2:
        raise InputError(f"{target} has one class in the training part, so there is nothing to learn")
    return tuple(sorted(values, key=lambda value: labels.get(value, "")))


def _usable(names: tuple[str, ...], target: str, found: Survey, notes: list[str]) -> list[str]:
    """A sample needs all its features, so one variable that is mostly missing would cost most samples."""
    present = dict(zip(names, found.cleaning.rows - found.cleaning.missing, strict=True))
    if sparse := [name for name in names if present[name] < present[target] / 2]:
        notes.append(f"mostly missing, and so no features: {listed(sparse)}")
    return [name for name in names if name not in sparse]


def _features(
    training: Series,
    target: str,
    usable: list[str],
    classes: tuple[float, ...],
    options: TrainingOptions,
    runner: Runner,
) -> tuple[tuple[Feature, ...], tuple[Feature, ...]]:
    """The features that were asked for, and all that could have been. Both are sorted by name."""
    if options.features == "columns":
        if not (columns := tuple((name, 0) for name in sorted(usable) if name != target)):
            raise InputError(f"the input has no column of numbers to predict {target} from")
        return columns, columns
    parents, max_lag = None, options.max_lag or USUAL_LAG
    if options.features == "parents" and len(usable) > 1:
        graph = Graph(runner.store)
        ((parents, max_lag),) = runner.run(
            graph, [discover_parents(graph, training, target, classes, options)]
        )
    lags = range(options.horizon, options.horizon + max_lag)
    everything = tuple((name, lag) for name in sorted(usable) for lag in lags)
    return tuple(feature for feature in everything if parents is None or feature in parents), everything


def _normal(series: Series, variables: tuple[str, ...], fitted: Sequence[Climatology]) -> Normal:
    """Row numbers start again in every file, so a series in row order has no normal to carry over."""
    if not fitted or series.timing.unit == "row":
        return Normal.none(len(variables))
    columns = [series.names.index(name) for name in variables]
    return Normal.of(steadiest(fitted, columns), columns)


def _removed(design: Design) -> list[str]:
    names, parts = np.array(design.variables), ("annual cycle", "daily cycle", "straight trend")
    return [
        f"removed the training part's {what} from {listed(names[where])}"
        for what, where in zip(parts, design.normal.found, strict=True)
        if where.any()
    ]
