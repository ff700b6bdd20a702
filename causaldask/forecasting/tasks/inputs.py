"""Open a series for prediction: with its text labels, if the target has any."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.limits import check_memory
from causaldask.io.opening import open_series
from causaldask.io.series import Series, Span
from causaldask.options.inputs import InputOptions

MOST_CLASSES = 100
_ORDER_ROWS = 100_000


class LabelledSeries(NamedTuple):
    series: Series
    labels: dict[float, str]  # the text behind each value of the target, if it is text


def open_for(target: str | None, data: Any, options: InputOptions, timeless: bool) -> LabelledSeries:
    """With `timeless`, a table whose dates make no time axis is taken in row order."""
    try:
        return _open(target, data, options)
    except InputError as error:
        if not timeless or options.time:
            raise
        try:
            return _open(target, data, replace(options, time="none"))
        except InputError:
            raise error from None


def _open(target: str | None, data: Any, options: InputOptions) -> LabelledSeries:
    try:
        series = open_series(data, options)
    except InputError:
        if target in (options.variables or ()) and (labelled := _open_labelled(target, data, options)):
            return labelled
        raise
    return (target not in (None, *series.names) and _open_labelled(target, data, options)) or LabelledSeries(
        series, {}
    )


def _open_labelled(target: Any, data: Any, options: InputOptions) -> LabelledSeries | None:
    """None unless some table has the target as a column of text."""
    from causaldask.io.tables.labels import LabelRequest

    request = LabelRequest.beside(options, target)
    series = open_series(data, request)
    return LabelledSeries(series, request.texts) if target in series.names else None


def too_many_classes(target: str) -> InputError:
    return InputError(f"{target} has over {MOST_CLASSES} different values, too many for classes: merge some")


def is_sorted_by(training: Series, target: str) -> bool:
    """Whether a table without time is ordered by its target, so that its blocks would not be alike."""
    if training.timing.unit != "row" or len(training.members) > 1:
        return False
    rows = min(training.lengths[0], _ORDER_ROWS, 2**24 // len(training.names))
    y = training.read(Span(0, 0, rows))[:, training.names.index(target)]
    steps = np.diff(y := y[np.isfinite(y)])
    grouped = np.count_nonzero(steps) < len(np.unique(y)) < len(y) / 3
    return bool(grouped or (steps >= 0).all() or (steps <= 0).all())


def shuffled(series: Series, seed: int) -> tuple[Series, np.ndarray]:
    """The rows in a random order, and the position that each came from."""
    member, rows, width = series.members[0], series.lengths[0], len(series.names)
    check_memory(16 * rows * width, "the table is sorted by its target, so shuffle its rows first")
    order = np.random.default_rng(seed).permutation(rows)
    values = series.read(Span(0, 0, rows))[order]
    note = "shuffled the rows, because the table is sorted by its target"
    mixed = replace(series, members=(member._replace(first=0, stop=rows),)).holding(series.names, [values])
    return replace(mixed, notes=(*series.notes, note), missing=series.missing), order + member.first
