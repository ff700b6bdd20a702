"""Stepwise choice of the terms that drive a target: a continuous dynamic Bayesian network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from causaldask.learners.whole.regression import NEGLIGIBLE
from causaldask.learners.whole.sample import Gram
from causaldask.learners.whole.terms import LINEAR, PRODUCT, Terms

MOST_TERMS = 100
MOST_AT_ONCE = 40
REACH = 6.0


@dataclass(frozen=True)
class Prior:
    """Which (cause, effect) may be linked, must be or cannot be; and the p-value that earns a term."""

    possible: np.ndarray
    forbidden: np.ndarray
    required: np.ndarray
    level: float
    own_penalty: float = 2.0  # Akaike's: leaving out a variable's own past is what makes false links

    @classmethod
    def of(cls, possible: np.ndarray, forbidden: np.ndarray, required: np.ndarray, alpha: float) -> Prior:
        """The search is a little more generous than the false discovery rate will be."""
        cross = ~np.eye(len(possible), dtype=bool)
        causes = (possible & cross).sum() / max((possible & cross).any(axis=0).sum(), 1)
        return cls(possible | ~cross, forbidden, required, min(max(alpha, 0.05) * REACH / (causes + 1), 0.5))

    def penalties(self, terms: Terms, target: int, rows: np.ndarray | None = None) -> np.ndarray:
        """What each term must add to twice the log-likelihood. Infinite for those that are ruled out."""
        weights = terms.weights if rows is None else terms.weigh(rows)
        rows = terms.rows if rows is None else rows
        lags, sources = np.divmod(rows[:, :2].T, terms.variables)
        own = (sources == target).all(axis=0)
        allowed = self.possible[sources, target].all(axis=0) & (lags[0] > 0) & ((lags[0] < terms.depth) | own)
        running = rows[:, 2] < PRODUCT
        penalties = ndtri(self.level * weights / 2) ** 2 / (1 + running)  # a running mean makes no link
        penalties[own & (running | (rows[:, 2] == LINEAR))] = self.own_penalty
        return np.where(allowed, penalties, np.inf)


class Model(NamedTuple):
    """The chosen columns, their coefficients, and the signed z-score that each other column would have."""

    columns: np.ndarray
    slopes: np.ndarray
    z_scores: np.ndarray
    cost: float


def search_target(gram: Gram, terms: Terms, prior: Prior, target: int) -> Model:
    """From nothing upward and, where it is cheap, from every variable downward.

    Slow causes can hide each other until both are in the model.
    """
    penalties, size = prior.penalties(terms, target), terms.variables
    fixed = [target + size]
    everyone = np.setdiff1d(size + np.flatnonzero(np.isfinite(penalties[size : 2 * size])), fixed).tolist()
    starts: list[list[int]] = (
        [[], everyone] if 1 < len(everyone) <= min(gram.count // 10, MOST_AT_ONCE) else [[]]
    )
    model = min(
        (stepwise(gram, target, penalties, fixed, start, size) for start in starts), key=lambda m: m.cost
    )
    causes = set(np.flatnonzero(prior.required[:, target])) - set(terms.causes[model.columns].ravel())
    for cause in sorted(causes):
        lags = cause + size * np.arange(1, terms.depth)
        fixed.append(lags[np.argmax(np.abs(model.z_scores[lags]))])
    return stepwise(gram, target, penalties, fixed, [], size) if causes else model


def stepwise(
    gram: Gram,
    target: int,
    penalties: np.ndarray,
    fixed: Sequence[int] = (),
    start: Sequence[int] = (),
    stride: int = 0,
) -> Model:
    """Add, drop and swap columns while n log(residual variance) + penalties falls.

    With `stride`, two columns that far apart may enter together: a slow cause that acts through its
    change shows in neither of two lags alone.
    """
    count, variance, with_target = gram.count, gram.diagonal(), gram.rows(np.array([target]))[0]
    most = min(MOST_TERMS, count // 4)
    chosen = [column for column in (*fixed, *start) if variance[column] > 0]
    kept = len(set(chosen) & set(fixed))
    for moves_left in range(4 * most + 4, -1, -1):
        state = _State.of(gram, np.array(chosen, int), target, variance, with_target)
        if not moves_left or not state.unexplained > 0:
            break
        drop, add = state.best_move(count, penalties, kept, len(chosen) < most)
        if stride and not (drop or add) and len(chosen) < most:
            add = state.best_two(count, penalties, gram.linear.diagonal(stride), stride)
        if not (drop or add):
            break
        chosen = [column for column in chosen if column not in drop] + add
    spare = max(count - len(state.columns) - 2, 0)
    unexplained = max(state.unexplained, 1e-100)
    z_scores = state.cross * np.sqrt(spare / (state.spread * unexplained))
    cost = count * np.log(unexplained) + penalties[state.columns[kept:]].sum()
    return Model(state.columns, state.slopes, z_scores, cost)


@dataclass(frozen=True)
class _State:
    """A regression, with every column's `spread` and `cross`-product with the target after it."""

    columns: np.ndarray
    slopes: np.ndarray
    precision: np.ndarray
    rows: np.ndarray
    loadings: np.ndarray
    spread: np.ndarray
    cross: np.ndarray
    unexplained: float
    floor: np.ndarray

    @classmethod
    def of(
        cls, gram: Gram, columns: np.ndarray, target: int, variance: np.ndarray, with_target: np.ndarray
    ) -> _State:
        rows = gram.rows(columns)
        inverse = np.linalg.inv(rows[:, columns] + np.diag(variance[columns] * NEGLIGIBLE / 1e3))
        loadings, floor = inverse @ rows, NEGLIGIBLE * variance
        spread = variance - np.einsum("kd,kd->d", rows, loadings)
        cross, slopes = with_target - with_target[columns] @ loadings, loadings[:, target]
        unexplained = spread[target] + floor[target]
        spread = np.where(spread > floor, spread, np.inf)
        spread[columns] = np.inf
        return cls(columns, slopes, inverse.diagonal(), rows, loadings, spread, cross, unexplained, floor)

    def _gain(self, count: int, explained: np.ndarray) -> np.ndarray:
        return -count * np.log(np.maximum(1 - explained / self.unexplained, NEGLIGIBLE))

    def best_move(
        self, count: int, penalties: np.ndarray, fixed: int, room: bool
    ) -> tuple[list[int], list[int]]:
        """The columns to drop and to add."""
        free, loss = self.columns[fixed:], (self.slopes**2 / self.precision)[fixed:]
        dropping = self._gain(count, -loss) + penalties[free]
        if len(free) and dropping.max() > 1e-6:
            return [free[np.argmax(dropping)]], []
        adding = self._gain(count, self.cross**2 / self.spread) - penalties
        if room and adding.max() > 1e-6:
            return [], [int(np.argmax(adding))]
        if not len(free):
            return [], []
        loadings, precision = self.loadings[fixed:], self.precision[fixed:, None]
        cross = self.cross + loadings * self.slopes[fixed:, None] / precision
        explained = cross**2 / (self.spread + loadings**2 / precision) - loss[:, None]
        swapping = self._gain(count, explained) + penalties[free, None] - penalties
        out, into = np.unravel_index(np.argmax(swapping), swapping.shape)
        return ([free[out]], [int(into)]) if swapping[out, into] > 1e-6 else ([], [])

    def best_two(self, count: int, penalties: np.ndarray, band: np.ndarray, stride: int) -> list[int]:
        one, two = slice(len(band)), slice(stride, stride + len(band))
        shared = band - np.einsum("kd,kd->d", self.rows[:, one], self.loadings[:, two])
        slope = shared / self.spread[one]
        rest = self.spread[two] - slope * shared
        second = (self.cross[two] - slope * self.cross[one]) ** 2 / np.where(
            rest > self.floor[two], rest, np.inf
        )
        gain = (
            self._gain(count, self.cross[one] ** 2 / self.spread[one] + second)
            - penalties[one]
            - penalties[two]
        )
        first = int(np.argmax(gain))
        return [first, first + stride] if gain[first] > 1e-6 else []
