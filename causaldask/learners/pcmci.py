"""PCMCI (Runge et al. 2019), with all the tests of a round answered together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from causaldask.learners.base import Evidence, Partition
from causaldask.learners.common import (
    allowed_links,
    candidate_columns,
    check_choice,
    check_level,
    in_content_order,
    lagged_series,
    too_few,
)
from causaldask.stats.curvature import is_curved
from causaldask.stats.lagged import SPARE_SAMPLES, LaggedSeries
from causaldask.stats.parcorr import PartialCorrelation
from causaldask.stats.rcot import FEWEST_SAMPLES, RCoT

SAMPLES_NEEDED = {"parcorr": SPARE_SAMPLES + 2, "rcot": FEWEST_SAMPLES}
NONE = -1  # pads a row of conditions


class Tester:
    """Answers conditional independence tests on the lagged columns of one partition."""

    def __init__(self, partition: Partition, learner: str, test: str) -> None:
        self.series = lagged_series(partition, learner, 2 * partition.max_lag, SAMPLES_NEEDED[test])
        self._test: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] = (
            RCoT(self.series, partition.seed) if test == "rcot" else PartialCorrelation(self.series)
        )

    def __call__(self, x: np.ndarray, y: np.ndarray, conditions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strength and p-value of each test; NaN if x and y have too few samples in common.

        Conditions come most important first. A test that they leave with too few samples is repeated
        without the one that has the most gaps, or else the last.
        """
        strength, p_value = np.full((2, len(x)), np.nan)
        conditions = conditions.copy()
        sizes = np.count_nonzero(conditions != NONE, axis=1)
        for size in range(sizes.max(initial=-1), -1, -1):
            rows = np.flatnonzero(sizes == size)
            if not len(rows):
                continue
            given = conditions[rows]
            given = given[given != NONE].reshape(len(rows), size)
            strength[rows], p_value[rows] = self._test(np.column_stack([given, x[rows], y[rows]]))
            starved = rows[np.isnan(p_value[rows])]
            if size and len(starved):
                given = conditions[starved, ::-1]
                gaps = np.where(given == NONE, -1, self.series.gaps[given % self.series.variables])
                conditions[starved, -1 - gaps.argmax(axis=1)] = NONE
                sizes[starved] -= 1
        return strength, p_value


@dataclass(frozen=True)
class PCMCI:
    """Selects each variable's likely parents, then tests every link given the parents of both its ends.

    test: "parcorr" (partial correlation) or "rcot" (nonlinear); or "auto", which takes RCoT for a
        partition of up to 20 variables that is plainly nonlinear.
    pc_alpha: the level at which parents are selected.
    """

    test: str = "parcorr"
    pc_alpha: float = 0.05

    def __post_init__(self) -> None:
        check_choice("test", self.test, [*SAMPLES_NEEDED, "auto"])
        check_level("pc_alpha", self.pc_alpha)

    @property
    def name(self) -> str:
        return "pcmci-rcot" if self.test == "rcot" else "pcmci"

    def learn(self, partition: Partition) -> Evidence:
        if self.test == "auto":
            curved = partition.values.shape[1] <= 20 and is_curved(partition.values, partition.max_lag)
            return replace(self, test="rcot" if curved else "parcorr").learn(partition)
        return in_content_order(self._learn, partition) if self.test == "rcot" else self._learn(partition)

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        links = variables**2 * max_lag
        return links * (1e-3 + 2e-7 * rows if self.test == "rcot" else 1e-5 + 2e-10 * rows)

    def _learn(self, partition: Partition) -> Evidence:
        tester, allowed = Tester(partition, self.name, self.test), allowed_links(partition)
        parents = _select_parents(tester, allowed, self.pc_alpha)
        strength, p_value = _test_links(tester, allowed, parents)
        tested = ~np.isnan(p_value).all(axis=2)
        if allowed.any() and not tested.any():
            raise too_few(self.name, tester.series.depth, SAMPLES_NEEDED[self.test], 0)
        return Evidence(p_value <= partition.alpha, strength, p_value, tested=tested)


def _select_parents(tester: Tester, allowed: np.ndarray, level: float) -> list[np.ndarray]:
    """PC1: round k drops the candidates that the k strongest others explain away."""
    parents = [candidate_columns(allowed[:, effect]) for effect in range(len(allowed))]
    weakest = [np.full(len(columns), np.inf) for columns in parents]
    size = 0
    while effects := [effect for effect, columns in enumerate(parents) if len(columns) > size]:
        counts = [len(parents[effect]) for effect in effects]
        strength, p_value = tester(
            np.concatenate([parents[effect] for effect in effects]),
            np.repeat(effects, counts),
            np.concatenate([_strongest_others(parents[effect], size) for effect in effects]),
        )
        for effect, end, count in zip(effects, np.cumsum(counts), counts, strict=True):
            kept = p_value[end - count : end] <= level
            scores = np.minimum(weakest[effect], np.abs(strength[end - count : end]))[kept]
            order = tester.series.best_first(parents[effect][kept], scores)
            parents[effect], weakest[effect] = parents[effect][kept][order], scores[order]
        size += 1
    return parents


def _strongest_others(columns: np.ndarray, size: int) -> np.ndarray:
    places = np.arange(size)
    return columns[places + (places >= np.arange(len(columns))[:, None])]


def _test_links(
    tester: Tester, allowed: np.ndarray, parents: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """MCI: each link given the effect's other parents and the cause's own, lagged with it."""
    series: LaggedSeries = tester.series
    table = np.full((len(parents), max(map(len, parents))), NONE)
    for row, columns in zip(table, parents, strict=True):
        row[: len(columns)] = columns
    strength, p_value = np.full((2, *allowed.shape), np.nan)
    links = np.argwhere(allowed)
    for start in range(0, len(links), 8192):
        cause, effect, lag = links[start : start + 8192].T
        shift = lag * series.variables
        of_effect = np.where(table[effect] == (cause + shift)[:, None], NONE, table[effect])
        of_cause = np.where(table[cause] == NONE, NONE, table[cause] + shift[:, None])
        for column in of_effect.T:
            of_cause[of_cause == column[:, None]] = NONE
        found = tester(cause + shift, effect, np.hstack([of_effect, of_cause]))
        strength[cause, effect, lag], p_value[cause, effect, lag] = found
    return strength, p_value
