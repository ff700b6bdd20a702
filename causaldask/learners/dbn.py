"""A dynamic Bayesian network on binned values: the greedy K2 search, scored by BIC."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from causaldask.learners.base import Evidence, Partition
from causaldask.learners.common import (
    allowed_links,
    candidate_columns,
    check_bins,
    lagged_series,
    testable_links,
)
from causaldask.stats.binned import BinnedSeries
from causaldask.stats.lagged import LaggedSeries

SAMPLES_NEEDED = 20


class Parent(NamedTuple):
    column: int
    gain: float  # in BIC
    strength: float


@dataclass(frozen=True)
class DBN:
    """Gives each variable the past parent that most improves its BIC, until none does.

    bins: how many equal-width bins each variable is cut into.
    """

    bins: int = 5
    name: ClassVar[str] = "dbn"

    def __post_init__(self) -> None:
        check_bins(self.bins)

    def learn(self, partition: Partition) -> Evidence:
        series = lagged_series(partition, self.name, partition.max_lag, SAMPLES_NEEDED)
        allowed = testable_links(series, allowed_links(partition), self.name, SAMPLES_NEEDED)
        links, strength = np.zeros_like(allowed), np.where(allowed, 0.0, np.nan)
        for effect, parent in self.search(series, allowed):
            lag, cause = divmod(parent.column, series.variables)
            links[cause, effect, lag], strength[cause, effect, lag] = True, parent.strength
        return Evidence(links, strength, tested=np.any(allowed, axis=2))

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return variables**2 * max_lag * (5e-6 + 2e-9 * rows)

    def search(self, series: LaggedSeries, allowed: np.ndarray) -> Iterator[tuple[int, Parent]]:
        """Each effect with each of its parents, in the order they are added."""
        candidates = candidate_columns(np.any(allowed, axis=1))
        binned = BinnedSeries(series, self.bins, candidates)
        for effect in np.flatnonzero(allowed.any(axis=(0, 2))).tolist():
            wanted = np.searchsorted(candidates, candidate_columns(allowed[:, effect]))
            family = binned.orphan(effect)
            while len(wanted := binned.affordable(family, wanted)):
                tables = binned.tables(family, wanted)
                gain, likelihood = binned.gains(family, wanted, tables)
                useful = np.flatnonzero(gain > 0)
                if not len(useful):
                    break
                best = useful[series.best_first(candidates[wanted[useful]], gain[useful])[0]]
                strength = _strength(tables[best], likelihood[best])
                yield effect, Parent(candidates[wanted[best]], gain[best], strength)
                family = binned.adopt(family, wanted[best], tables[best])
                wanted = np.delete(wanted, best)


def _strength(table: np.ndarray, likelihood: float) -> float:
    """The correlation that carries the same information (Linfoot 1957), signed by the bins' covariance."""
    levels, totals = np.arange(len(table)), table.sum(axis=(0, 1))
    cause, effect = levels @ table.sum(axis=1), levels @ table.sum(axis=0)
    covariance = levels @ table.sum(axis=2) @ levels - np.sum(cause * (effect / np.maximum(totals, 1)))
    return float(np.copysign(np.sqrt(-np.expm1(-2 * likelihood / totals.sum())), covariance))
