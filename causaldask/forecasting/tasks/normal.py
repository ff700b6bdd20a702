"""The cycles and trend that are taken from each variable, and added back to the target's forecasts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causaldask.execution import layout
from causaldask.execution.cleaning import fit_preprocessor, sample_spans
from causaldask.execution.graph import Node
from causaldask.execution.reading import Reader
from causaldask.io.series import Span
from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.periods import CYCLE_KINDS
from causaldask.preprocessing.preprocessor import Preprocessor, Steps
from causaldask.preprocessing.terms import TimeTerms
from causaldask.wording import listed

_STEPS = Steps(logarithms=False, spikes=False, standardise=False, variance_cycles=False, extrapolate=True)
_LONG_ROWS = 2**16
_MOST_VALUES = 2**24


def fit_normals(reader: Reader) -> Node:
    """A long record is fitted on a stretch that appended rows seldom move, so that stored models last."""
    series = reader.series
    member = int(np.argmax(series.lengths))
    if (rows := series.lengths[member]) <= _LONG_ROWS:
        return fit_preprocessor(reader, _STEPS, sample_spans(series))
    most = max(layout.power_of_two(_MOST_VALUES / len(series.names)) // 2, 8192)
    size = min(layout.power_of_two(rows + 1) // 2, most)
    return fit_preprocessor(reader, _STEPS, [Span(member, (rows // size - 1) * size, rows // size * size)])


def normal_of(fitted: Preprocessor | None, columns: Sequence[int]) -> FittedBaseline:
    """Levels are left to the models, since they change with every new row. A cycle's drift seldom lasts."""
    if fitted is None or not fitted.normals.baseline.coefficients[1:, columns].any():
        return FittedBaseline(0, 1, TimeTerms(), np.zeros((1, len(columns))))
    baseline = fitted.normals.baseline.take(list(columns))
    trend, waves, _ = baseline.terms.split(baseline.coefficients)
    coefficients = np.vstack([np.zeros(len(columns)), trend[1:], waves])
    return replace(baseline, terms=replace(baseline.terms, drifting=np.zeros(0)), coefficients=coefficients)


def describe_normal(fitted: Preprocessor, names: Sequence[str], columns: Sequence[int]) -> list[str]:
    normals = fitted.normals
    trends = normals.baseline.terms.split(normals.baseline.coefficients)[0][1:]
    parts = zip(
        (*(f"{kind} cycle" for kind in CYCLE_KINDS), "straight trend"),
        np.vstack([normals.show, trends.any(axis=0)]),
        strict=True,
    )
    return [
        f"removed the training part's {what} from {listed(names[c] for c in columns if shows[c])}"
        for what, shows in parts
        if shows[list(columns)].any()
    ]
