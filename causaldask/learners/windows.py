"""For learners that fit the whole past at once: which variables each fit can afford, given the gaps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from causaldask.learners.common import too_few
from causaldask.stats.lagged import LaggedSeries

AMPLE_SAMPLES_PER_TERM = 10

Needed = Callable[[int], int]  # the fewest samples for so many lagged terms


class Window(NamedTuple):
    """Every lag of the causes and the present of the effects, on the samples that have them all."""

    causes: np.ndarray
    effects: np.ndarray

    def columns(self, series: LaggedSeries) -> np.ndarray:
        """The lags of the first cause, then of the second and so on, then the effects."""
        past = self.causes[:, None] + series.variables * np.arange(1, series.depth + 1)
        return np.r_[past.ravel(), self.effects]

    def samples(self, series: LaggedSeries) -> int:
        return int(np.count_nonzero(series.complete(self.columns(series))))

    def table(self, series: LaggedSeries, values: np.ndarray) -> np.ndarray:
        """(sample, column), read from (time, variable) values that stand for the series."""
        columns = self.columns(series)
        lag, variable = np.divmod(columns, series.variables)
        return values[np.flatnonzero(series.complete(columns))[:, None] - lag, variable]


def windows(series: LaggedSeries, allowed: np.ndarray, learner: str, needed: Needed) -> list[Window]:
    """Effects with the same samples share a window. One with too few samples is in none."""
    is_effect = allowed.any(axis=(0, 2))
    causes, effects = np.flatnonzero(allowed.any(axis=(1, 2)) | is_effect), np.flatnonzero(is_effect)
    if not len(effects):
        return []
    fewest = needed(len(causes) * series.depth)
    if not series.has_gaps and series.count >= fewest:
        return [Window(causes, effects)]
    groups = defaultdict(list)
    for effect in effects.tolist():
        window = _affordable(series, causes, effect, needed)
        if _is_fed(series, window, needed):
            groups[tuple(window.causes), effect if series.gaps[effect] else None].append(effect)
    if not groups:
        raise too_few(learner, series.depth, fewest, Window(causes, effects).samples(series))
    return [Window(np.array(kept), np.array(members)) for (kept, _), members in groups.items()]


def _is_fed(series: LaggedSeries, window: Window, needed: Needed, wished: float = 0) -> bool:
    return window.samples(series) >= max(needed(len(window.causes) * series.depth), wished)


def _affordable(series: LaggedSeries, causes: np.ndarray, effect: int, needed: Needed) -> Window:
    """Set aside variables with far more gaps than the rest, worst first, while they starve the fit."""
    gaps, alone = np.where(causes == effect, 0, series.gaps[causes]), np.array([effect])
    usual = 2 * np.quantile(series.gaps[causes], 0.25, method="lower")
    own = Window(alone, alone).samples(series)
    for limit in np.unique(np.maximum(gaps, usual))[::-1]:
        window = Window(causes[gaps <= limit], alone)
        ample = min(own / 2, AMPLE_SAMPLES_PER_TERM * len(window.causes) * series.depth)
        if _is_fed(series, window, needed, ample):
            break
    return window
