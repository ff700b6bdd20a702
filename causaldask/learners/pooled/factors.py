"""Hidden drivers of so many variables that the variables' own weighted mean measures them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.stretch import Stretch
from causaldask.stats.least_squares import solve

MOST_FACTORS = 8
# The chi-square by which a variable joins the mean, round by round: the first means are poor measures.
BARS = (constants.NOTABLE, constants.TERM_COST, *[constants.PLAINLY] * 3)
# Each variable's own noise is part of the mean. Among fewer, taking it out would fake links of over 1/8.
FEWEST_DRIVEN = 8
# A recorded variable is the driver if it leaves the others' mean under this many times as variable as that of
# independent errors. Any other one of eight, with loadings of 0.6, leaves 2.6.
EXPLAINED = 2.0
# Fading means over these many steps carry a driver's effect on a slow variable past the last single lag. With
# every other one, the misfit tied the ends of long chains four times as often.
TAIL_STEPS = (2, 4, 8, 16, 32, 64)


class Whitener(NamedTuple):
    """By variable: the columns of its equation, itself first, and their weights in its error."""

    equations: dict[int, tuple[np.ndarray, np.ndarray]]

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Of (variable, step) values."""
        errors, (size, steps) = np.zeros_like(values), values.shape
        for target, (columns, weights) in self.equations.items():
            for lag, variable, weight in zip(*np.divmod(columns, size), weights, strict=True):
                errors[target, lag:] += weight * values[variable, : steps - lag]
        return errors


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
        rest = _regressed(left, known, _lagged([left[np.argmax(factor.closeness)]], lags))[0]
        if factor.coherence(rest) > EXPLAINED:
            factors.append(factor)
            rest = _regressed(left, known, _lagged([factor.mean_of(left)], lags))[0]
        left = rest / np.sqrt(np.square(rest).sum(axis=1) / known.sum(axis=1).clip(1)).clip(0.1)[
            :, None
        ].astype(rest.dtype)
    return factors


def _strongest(errors: np.ndarray, reach: int) -> Factor | None:
    """In turn: each variable's best delay behind the mean, and the mean of the variables so aligned."""
    size, counts = len(errors), np.count_nonzero(errors, axis=1)
    some = np.arange(0, size, size // 64 + 1)
    first = some[np.argmax(np.square(errors[some] @ errors.T).sum(axis=1))]
    mean = errors[first]
    for number, bar in enumerate(BARS):
        by_delay = correlations(errors, mean, reach)
        by_delay[first] *= number > 0
        best = np.abs(by_delay).argmax(axis=1)
        closeness, loadings = np.abs(by_delay).max(axis=1), by_delay[np.arange(size), best].clip(-0.9, 0.9)
        loadings *= counts * loadings**2 > bar
        weights = loadings / (1 - loadings**2)
        if not (known := weights @ loadings):
            return None
        factor = Factor(best - reach, weights, weights * loadings / known, closeness)
        mean = factor.mean_of(errors)
    return factor if 1 / (factor.leverage @ factor.leverage) >= FEWEST_DRIVEN else None


def _lagged(means: list[np.ndarray], lags: range) -> np.ndarray:
    return np.array([shifted(mean, lag) for mean in means for lag in lags])


def _faded(series: np.ndarray, steps: int) -> np.ndarray:
    return np.convolve(series, np.exp(-np.arange(8 * steps) / steps) / steps)[: len(series)]


def _regressed(values: np.ndarray, known: np.ndarray, drivers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the drivers leave of (variable, step) values, with zero where not `known`; and the slopes."""
    left, steps, slopes = (
        values * known,
        known.any(axis=0),
        np.zeros((len(values), len(drivers)), values.dtype),
    )
    drivers = (drivers * steps).astype(values.dtype)
    # The variables share one Gram, so those with gaps of their own need a few goes.
    share = (known.sum(axis=1) / steps.sum()).clip(0.05)
    for _ in range(1 if (share == 1).all() else 3):
        more = (solve((drivers @ drivers.T).astype(float), drivers @ left.T) / share).T.astype(values.dtype)
        left -= (more @ drivers) * known
        slopes += more
    return left, slopes


def without_factors(
    stretch: Stretch, factors: list[Factor], reach: int, whitener: Whitener
) -> tuple[Stretch, np.ndarray]:
    """What is left, standardised; and its spread. Each variable loses all that the drivers did to it, so the
    links among them still hold.

    The means are of the whitened values, and take some of the variables' own noise with them, which would
    leave its weighted sum exactly zero. So as much is put back, from other times.
    """
    known, steps = ~stretch.missing, len(stretch.time)

    def drivers(errors: np.ndarray) -> np.ndarray:
        means, lags = [own.mean_of(errors) for own in factors], range(-2 * reach - 1, 4 * reach + 4)
        tails = [_faded(mean, length) for mean in means for length in TAIL_STEPS]
        return np.vstack([_lagged(means, lags), _lagged(tails, range(lags.stop, lags.stop + 1))])

    left, slopes = _regressed(stretch.values, known, drivers(whitener.errors(stretch.values) * known))
    elsewhen = whitener.errors(left) * known
    for number, row in enumerate(elsewhen):
        row[:] = np.roll(row, steps // 4 + number * steps // (2 * len(left)))
    left += slopes @ drivers(elsewhen) * known
    squares = np.square(left).sum(axis=1).clip(1e-300)
    memory = np.einsum("vs,vs->v", left[:, 1:], left[:, :-1]) / squares
    spread = np.sqrt(squares / known.sum(axis=1).clip(1))
    left /= spread[:, None]
    left[stretch.missing] = np.nan
    return Stretch.of(left, stretch.partition, stretch.time, memory), spread
