"""What the built-in learners share: checks, the links in question, and independence of column order."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from causaldask.errors import InputError
from causaldask.learners.base import Evidence, Partition, Untestable
from causaldask.stats.lagged import LaggedSeries

MOST_BINS = 50


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"Unknown {setting} {value!r}. Choose from: {', '.join(choices)}.")


def check_bins(bins: object) -> None:
    if not isinstance(bins, int | np.integer) or not 2 <= bins <= MOST_BINS:
        raise InputError(f"bins must be a whole number from 2 to {MOST_BINS}, not {bins!r}.")


def check_level(setting: str, value: object) -> None:
    if not isinstance(value, float) or not 0 < value < 1:
        raise InputError(f"{setting} must lie between 0 and 1, such as 0.05, not {value!r}.")


def too_few(learner: str, depth: int, needed: int, found: int) -> Untestable:
    return Untestable(
        f"{learner} needs at least {needed + depth} consecutive rows ({needed} complete samples after "
        f"{depth} rows of lags) but has {found} samples"
    )


def lagged_series(partition: Partition, learner: str, depth: int, needed: int) -> LaggedSeries:
    """The partition with lags up to `depth`, if that leaves the samples needed."""
    series = LaggedSeries(partition.values, depth, partition.in_season)
    if series.count < needed:
        raise too_few(learner, depth, needed, series.count)
    return series


def allowed_links(partition: Partition, same_step: bool = False) -> np.ndarray:
    """bool (cause, effect, lag): the links to look for."""
    size = partition.values.shape[1]
    allowed = np.ones((size, size, partition.max_lag + 1), bool)
    if partition.allowed is not None:
        allowed &= partition.allowed
    allowed[:, :, 0] &= ~np.eye(size, dtype=bool) & same_step
    return allowed


def testable_links(series: LaggedSeries, allowed: np.ndarray, learner: str, needed: int) -> np.ndarray:
    """The allowed links whose two ends have enough samples in common."""
    if not series.has_gaps or not allowed.any():
        return allowed
    shared = np.where(allowed, series.shared_samples(allowed.shape[2]), 0)
    if shared.max() < needed:
        raise too_few(learner, series.depth, needed, int(shared.max()))
    return shared >= needed


def candidate_columns(links: np.ndarray) -> np.ndarray:
    """The lagged columns that are marked in bool (cause, lag)."""
    return np.flatnonzero(links.T)


def in_content_order(learn: Callable[[Partition], Evidence], partition: Partition) -> Evidence:
    """Learn with the variables sorted by their values, so that ties and random draws ignore column order."""
    rank = LaggedSeries(partition.values, 0).rank
    order = np.argsort(rank)
    allowed = None if partition.allowed is None else partition.allowed[np.ix_(order, order)]
    evidence = learn(replace(partition, values=partition.values[:, order], allowed=allowed))
    found = {name: array[np.ix_(rank, rank)] for name, array in vars(evidence).items() if array is not None}
    return Evidence(**found)
