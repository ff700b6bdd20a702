"""Hidden drivers of so many variables that the variables' own weighted mean measures them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.stretch import Stretch
from causaldask.stats.least_squares import solve

MOST_FACTORS, ROUNDS = 8, 4
# Each variable's own noise is part of the mean. Among fewer, taking it out would fake links of over 1/8.
FEWEST_DRIVEN = 8
# A recorded variable is the driver if it leaves the others' mean under this many times as variable as that of
# independent errors. Any other one of eight, with loadings of 0.6, leaves 2.6.
EXPLAINED = 2.0


class Factor(NamedTuple):
    """By variable: its delay behind the driver, and its weight in the mean; zero if it is not driven.

    leverage: its share of what the mean knows of the driver. closeness: its correlation with the mean.
    """

    delays: np.ndarray
    weights: np.ndarray
    leverage: np.ndarray
    closeness: np.ndarray

    def mean_of(self, values: np.ndarray) -> np.ndarray:
        """By step, of (variable, step) values that are each moved back by their delay."""
        mean = np.zeros(values.shape[1])
        for delay in np.unique(self.delays[self.weights != 0]).tolist():
            weights = (self.weights * (self.delays == delay)).astype(values.dtype)
            mean += shifted(weights @ values, -delay)
        return mean

    def coherence(self, errors: np.ndarray) -> float:
        """The variance of their mean, as a multiple of what independent errors would give."""
        return float(self.mean_of(errors).var() / max(self.weights**2 @ errors.var(axis=1), 1e-12))


def shifted(series: np.ndarray, lag: int) -> np.ndarray:
    """Later by `lag` steps, with zeros beyond its ends."""
    return np.pad(series, abs(lag))[abs(lag) - lag :][: len(series)]


def correlations(errors: np.ndarray, series: np.ndarray, reach: int) -> np.ndarray:
    """By (variable, delay from -reach to reach), of errors that have variance one and zeros for gaps."""
    moved = np.array([shifted(series, delay) for delay in range(-reach, reach + 1)], errors.dtype) / (
        float(series.std()) or 1
    )
    return errors @ moved.T / np.count_nonzero(errors, axis=1).clip(1)[:, None]


def find_factors(innovations: np.ndarray, reach: int) -> list[Factor]:
    """Those that are not recorded. From what each variable's own past leaves, with variance one."""
    factors, left, known = list[Factor](), innovations, innovations != 0
    lags = range(-reach - 1, 2 * reach + 2)
    for _ in range(MOST_FACTORS):
        if not (factor := _strongest(left, reach)):
            break
        # The variable that follows the mean most closely may be the driver itself.
        rest = without(left, known, [left[np.argmax(factor.closeness)]], lags)
        if factor.coherence(rest) > EXPLAINED:
            factors.append(factor)
            rest = without(left, known, [factor.mean_of(left)], lags)
        left = rest / np.sqrt(np.square(rest).sum(axis=1) / known.sum(axis=1).clip(1)).clip(0.1)[
            :, None
        ].astype(rest.dtype)
    return factors


def _strongest(errors: np.ndarray, reach: int) -> Factor | None:
    """In turn: each variable's best delay behind the mean, and the mean of the variables so aligned."""
    size, counts = len(errors), np.count_nonzero(errors, axis=1)
    some = errors[:: size // 64 + 1]
    mean = some[np.argmax(np.square(some @ errors.T).sum(axis=1))]
    for _ in range(ROUNDS):
        by_delay = correlations(errors, mean, reach)
        best = np.abs(by_delay).argmax(axis=1)
        closeness, loadings = np.abs(by_delay).max(axis=1), by_delay[np.arange(size), best].clip(-0.9, 0.9)
        loadings *= counts * loadings**2 > constants.PLAINLY
        weights = loadings / (1 - loadings**2)
        if not (known := weights @ loadings):
            return None
        factor = Factor(best - reach, weights, weights * loadings / known, closeness)
        mean = factor.mean_of(errors)
    return factor if 1 / (factor.leverage @ factor.leverage) >= FEWEST_DRIVEN else None


def without(values: np.ndarray, known: np.ndarray, means: list[np.ndarray], lags: range) -> np.ndarray:
    """What these lags of the means leave of the (variable, step) values; zero where not `known`."""
    drivers = np.array([shifted(mean, lag) for mean in means for lag in lags], values.dtype)
    left, share = values * known, known.mean(axis=1, dtype=values.dtype).clip(0.05)
    # All variables share the Gram of all steps, so those with gaps need a few goes.
    for _ in range(1 if known.all() else 3):
        slopes = solve((drivers @ drivers.T).astype(float), drivers @ left.T) / share
        left -= (slopes.T.astype(values.dtype) @ drivers) * known
    return left


def without_factors(stretch: Stretch, factors: list[Factor], reach: int) -> Stretch:
    """Links among the variables hold in what is left, since each has lost all that the drivers did to it."""
    known = ~stretch.missing
    means = [factor.mean_of(stretch.values) for factor in factors]
    left = without(stretch.values, known, means, range(-2 * reach - 1, 4 * reach + 4))
    squares = np.square(left).sum(axis=1).clip(1e-300)
    memory = np.einsum("vs,vs->v", left[:, 1:], left[:, :-1]) / squares
    left /= np.sqrt(squares / known.sum(axis=1).clip(1))[:, None]
    left[stretch.missing] = np.nan
    return Stretch.of(left, stretch.partition, stretch.time, memory)
