"""Fit a baseline to a stretch of rows and leave their anomalies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.terms import TimeTerms
from causaldask.preprocessing.trends import Trends, find_trends, steady

_GLANCE = 200  # rows that give the usual range of a variable
_WARMING_YEARS = (
    10  # a dated record this long is taken to have a trend, which red noise can hide from any test
)
_ROWS_PER_CHANCE = 1024  # a long stretch is likely to be one of many, each a chance for a false curve


def remove_baseline(
    values: np.ndarray,
    start: int,
    cycles: TimeTerms,
    spared: np.ndarray,
    cyclic: np.ndarray,
    year: float,
    extrapolate: bool,
) -> tuple[FittedBaseline, Trends]:
    """In place, from rows that begin at the position `start`, with `year` steps in a year.

    The variables lose the same terms. A lagged wave or polynomial is again one, so every linear link holds
    among the anomalies as it did. But only those that are `cyclic` lose the cycles, and one that is `spared`
    keeps its trend unless that shows.
    """
    cycles = replace(cycles, degree=0)
    low, high = down_columns(np.fmin, values), down_columns(np.fmax, values)
    with spikes_pulled_in(values, low, high):
        waves = np.zeros((cycles.size - 1, values.shape[1]))
        if len(waves):
            first = FittedBaseline.fit(values, start, replace(cycles, degree=1))
            waves = first.coefficients[2:] * cyclic
            FittedBaseline(start, len(values), cycles, np.pad(waves, ((1, 0), (0, 0)))).subtract(
                values, start
            )
        trends = find_trends(
            values, max(len(values) // _ROWS_PER_CHANCE, 1), 0 < year * _WARMING_YEARS <= len(values)
        )
        if extrapolate:
            lasting = trends.shows & steady(values)
            trends = Trends(int(lasting.any()), lasting, trends.curved)
        terms = replace(cycles, degree=trends.degree)
        allowed = np.ones((terms.size, values.shape[1]), bool)
        allowed[1 : trends.degree + 1, spared & ~trends.shows] = False
        allowed[trends.degree + 1 :, ~cyclic] = False
        # The waves were fitted beside a line, so they need no second fit unless the trend bends.
        settled = trends.degree <= 1 and allowed[: trends.degree + 1].all()
        baseline = FittedBaseline.fit(
            values, start, TimeTerms(trends.degree) if settled else terms, None if settled else allowed
        )
        constant = np.flatnonzero(low == high)
        baseline.subtract(values, start)
    values[:, constant] *= 0
    coefficients = np.pad(baseline.coefficients, ((0, terms.size - baseline.terms.size), (0, 0)))
    coefficients[trends.degree + 1 :] += waves
    coefficients[:, constant] = 0
    coefficients[0, constant] = low[constant]
    return FittedBaseline(start, len(values), terms, coefficients, extrapolate), trends


@contextmanager
def spikes_pulled_in(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> Iterator[None]:
    """Pull rare far values in for a while, so that they neither hide nor fake a cycle or a trend."""
    ordered = np.sort(values[np.arange(min(len(values), _GLANCE)) * 104_729 % len(values)], axis=0)
    last, every = np.maximum((~np.isnan(ordered)).sum(0) - 1, 0), np.arange(values.shape[1])
    bottom, top = ordered[-(-last // 40), every], ordered[last + (-last // 40), every]
    floor, ceiling = bottom - 2 * (top - bottom), top + 2 * (top - bottom)
    columns = np.flatnonzero((top > bottom) & ((low < floor) | (high > ceiling)))
    block = values[:, columns]
    rows, which = np.nonzero((block < floor[columns]) | (block > ceiling[columns]))
    # A long tail, as of rain, is part of the cycle: only a few values can be spikes.
    few = np.bincount(which, minlength=len(columns))[which] <= max(len(values) // 1000, 12)
    spikes = rows[few], columns[which[few]]
    trimmed = np.clip(values[spikes], bottom[spikes[1]], top[spikes[1]])
    excess, values[spikes] = values[spikes] - trimmed, trimmed
    yield
    values[spikes] += excess
