"""What is to be predicted, and from what. No held-out value has a say in it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.layout import without_latest
from causaldask.execution.limits import MOST_COLUMNS
from causaldask.execution.reading import Reader
from causaldask.execution.runs import Run
from causaldask.forecasting.design import Design
from causaldask.forecasting.models.examples import FEWEST_ROWS
from causaldask.forecasting.options import MOST_HORIZON, TrainingOptions
from causaldask.forecasting.tasks import inputs
from causaldask.forecasting.tasks.features import USUAL_LAG, Designer, choose_features
from causaldask.forecasting.tasks.normal import describe_normal, fit_normals
from causaldask.forecasting.tasks.predicting import PADDING_ROWS
from causaldask.forecasting.tasks.summary import TrainingSummary, summarise
from causaldask.io.series import Series, Span
from causaldask.options.base import suggest
from causaldask.preprocessing.cleaning import without_flags
from causaldask.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Problem:
    series: Series
    training: Series
    design: Design
    baseline: Design
    labels: dict[float, str]  # the text behind the target's values
    order: np.ndarray | None  # where each row was, if the rows are shuffled
    notes: list[str]


def open_problem(data: Any, options: TrainingOptions) -> tuple[inputs.LabelledSeries, str]:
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
    lengths = without_latest(series, options.holdout).lengths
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


def pose(opened: inputs.LabelledSeries, target: str, options: TrainingOptions, run: Run) -> Problem:
    series, order, timeless = opened.series, None, options.features == "columns"
    if timeless and inputs.is_sorted_by(without_latest(series, options.holdout), target):
        series, order = inputs.shuffled(series, options.seed)
    training = without_latest(series, options.holdout)
    reader = Reader(run.graph(), training)
    # Row numbers start again in every file, so a series in row order has no normal to carry over.
    is_plain = timeless or opened.labels or options.anomalies is False or series.timing.unit == "row"
    found, *fitted = run.compute(
        reader.graph, summarise(reader, target), *([] if is_plain else [fit_normals(reader)])
    )
    classes = _classes(target, found, opened.labels, options.classes)
    preprocessor = fitted[0] if fitted and not classes else None
    notes = found.cleaning.describe(series.names)
    usable = _usable(series.names, target, found, notes)
    leads = range(1) if timeless else range(1, options.horizon + 1)

    designer = Designer(series.names, target, leads, classes, preprocessor)
    current = _current(series, target) if options.features == "parents" else set(usable)
    ours, everything = choose_features(designer, training, usable, current, options, run, notes)
    if preprocessor:
        notes += describe_normal(preprocessor, series.names, designer.columns(ours.features))
    baseline = replace(everything if options.baseline_features == "lags" else ours, leads=leads[-1:])
    return Problem(series, training, ours, baseline, opened.labels, order, notes)


def _classes(
    target: str, found: TrainingSummary, labels: dict[float, str], asked: bool | None
) -> tuple[float, ...]:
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


def _usable(names: tuple[str, ...], target: str, found: TrainingSummary, notes: list[str]) -> list[str]:
    """A sample needs all its features, so one variable that is mostly missing would cost most samples."""
    present = dict(zip(names, found.cleaning.rows - found.cleaning.missing, strict=True))
    if sparse := [name for name in names if present[name] < present[target] / 2]:
        notes.append(f"mostly missing, and so no features: {listed(sparse)}")
    return [name for name in names if name not in sparse]


def _current(series: Series, target: str) -> set[str]:
    """The variables that run as far as the target. Any other would leave the future without a feature."""
    rows = series.lengths[0]
    present = ~np.isnan(without_flags(series, series.read(Span(0, max(rows - PADDING_ROWS, 0), rows)))[0])
    last = np.flatnonzero(present[:, series.names.index(target)])[-1:]
    return {name for name, has in zip(series.names, present[last].all(axis=0), strict=True) if has}
