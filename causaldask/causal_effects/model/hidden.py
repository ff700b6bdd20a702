"""Fit the variables that share hidden drivers, by drawing the drivers along with the coefficients.

Each driver is an AR(1) series with innovations of unit variance. Given the drivers, the equations are
ordinary regressions; given the equations, a driver is Gaussian with a banded precision. What the data
cannot divide between a driver and a link shows as spread among the draws.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from causaldask.causal_effects.model.equations import CleanRows, Equation
from causaldask.causal_effects.model.sampler import draw_coefficients
from causaldask.causal_effects.model.structure import Loading
from causaldask.stats.least_squares import solve

MOST_STEPS = 4096  # sampled steps, each of which is visited in every round
BURN_IN = 100  # draws of each chain
# The more variables measure a driver, the less its own doubt adds to theirs. So for each so many of them, one
# more set of coefficients is drawn before the driver is drawn again.
WELL_MEASURED, MOST_AT_ONCE = 6, 12
# Chains start far apart: the drivers' share of the errors' variance, and their autocorrelation.
STARTS = ((0.2, 0.9), (0.5, 0.3), (0.2, 0.5), (0.5, 0.8))
PRIOR_ROWS = 4  # as if these had shown errors as large as without drivers, so that none takes all the noise
BESIDE_ODDS = 0.2  # that a driver also acts a step before or after the lag that was found
BAND = 2  # so its lags in one equation differ by at most this
MOST_AUTOCORRELATION = 0.995
HELD_EQUATIONS = 128  # whose columns stay in memory, at up to 2 MB each

RowsOf = Callable[[int], tuple[np.ndarray, np.ndarray]]  # a variable's `CleanRows.regression`


def draw_with_drivers(
    loadings: Sequence[Loading],
    equations: Sequence[Equation],
    priors: Mapping[int, np.ndarray],
    sample: CleanRows,
    chain: int,
    random: np.random.Generator,
) -> dict[int, np.ndarray]:
    """For each variable in `priors`, coefficients by (model, term): a reference, then a chain's draws."""
    sample = replace(sample, steps=sample.steps[-MOST_STEPS:])
    first = sample.steps[0] - max(loading.lag for loading in loadings) - 1

    @lru_cache(HELD_EQUATIONS)
    def rows_of(variable: int) -> tuple[np.ndarray, np.ndarray]:
        return sample.regression(variable, equations[variable].terms, equations[variable].needed)

    count, (share, start) = len(next(iter(priors.values()))), STARTS[chain]
    kept = {variable: np.zeros((count + 1, prior.shape[1])) for variable, prior in priors.items()}
    driven = np.bincount([loading.driver for loading in loadings])
    at_once = int(np.clip(driven.min() // WELL_MEASURED, 1, MOST_AT_ONCE))
    drivers, autocorrelations = (
        np.zeros((len(driven), sample.steps[-1] + 1 - first)),
        np.full(len(driven), start),
    )
    fits = [_DrivenFit(equations[variable], loadings, rows_of, first, share) for variable in priors]
    for draw in [0] * (BURN_IN // at_once) + list(range(0, count, at_once)):
        for index, autocorrelation in enumerate(autocorrelations):
            drivers[index] = _draw_driver(index, autocorrelation, drivers, fits, random)
            autocorrelations[index] = _draw_autocorrelation(drivers[index], random)
        for fit, (variable, prior) in zip(fits, priors.items(), strict=True):
            draws = slice(draw, draw + at_once)
            kept[variable][1:][draws], reference = fit.redraw(drivers, prior[draws], random)
            if draw == 0:
                kept[variable][0] = reference
    return kept


class _DrivenFit:
    """One equation, with the drivers' lags as further terms ahead of its own."""

    def __init__(
        self, equation: Equation, loadings: Sequence[Loading], rows_of: RowsOf, first: int, share: float
    ) -> None:
        self.equation, loadings = equation, [row for row in loadings if row.variable == equation.effect]
        self.rows_of, (steps, columns) = rows_of, rows_of(equation.effect)
        self.products = columns @ columns.T
        self.driver = np.repeat([loading.driver for loading in loadings], 3)
        self.lag = np.add.outer([loading.lag for loading in loadings], [-1, 0, 1]).ravel()
        found = np.tile([False, True, False], len(loadings))
        signs = found * np.repeat(np.sign([loading.strength for loading in loadings]), 3)
        self.log_odds = np.where(found, np.inf, np.where(self.lag < 0, -np.inf, np.log(BESIDE_ODDS)))
        self.times = steps - first - np.maximum(self.lag, 0)[:, None]
        self.active = np.r_[found, equation.found]
        self.inflation = np.r_[np.ones(len(found)), equation.inflation]
        parents = columns[np.r_[equation.found, False, True]]
        errors = columns[-2] - solve(parents @ parents.T, parents @ columns[-2]) @ parents
        variance = errors @ errors / max(len(errors), 1)
        self.weights = signs * np.sqrt(share * variance / len(loadings))
        self.variance, self.unexplained = (1 - share) * variance, errors
        self.products[-2, -2] += PRIOR_ROWS * variance

    def redraw(
        self, drivers: np.ndarray, log_odds: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The equation's own coefficients: a draw for each row of `log_odds`, and a least squares fit."""
        lagged, count = drivers[self.driver[:, None], self.times], len(self.driver)
        columns = self.rows_of(self.equation.effect)[1]
        products = np.empty((count + len(self.products),) * 2)
        products[count:, count:], products[:count, :count] = self.products, lagged @ lagged.T
        products[count:, :count] = columns @ lagged.T
        products[:count, count:] = products[count:, :count].T
        prior = np.hstack([np.tile(self.log_odds, (len(log_odds), 1)), log_odds])
        draws, fit, self.variance = draw_coefficients(products, prior, self.inflation, self.active, random)
        draw = draws[-1]
        self.weights, own = draw[:count], draw[count:]
        used = np.flatnonzero(own)
        intercept = (products[-1, -2] - products[-1, :-2] @ draw) / max(products[-1, -1], 1)
        self.unexplained = columns[-2] - own[used] @ columns[used] - intercept
        return draws[:, count:], fit[count:]

    def inform(self, index: int, drivers: np.ndarray, bands: np.ndarray, pull: np.ndarray) -> None:
        """Add what this equation says of one driver to its precision and to its precision-weighted mean."""
        own = np.flatnonzero((self.driver == index) & (self.weights != 0))
        if not len(own):
            return
        others = np.flatnonzero((self.driver != index) & (self.weights != 0))
        rest = (
            self.unexplained - self.weights[others] @ drivers[self.driver[others, None], self.times[others]]
        )
        for term in own:
            weight = self.weights[term] / max(self.variance, 1e-6)
            pull[self.times[term]] += weight * rest
            for later in own[own <= term]:
                bands[self.lag[term] - self.lag[later], self.times[term]] += weight * self.weights[later]


def _draw_autocorrelation(driver: np.ndarray, random: np.random.Generator) -> float:
    energy = max(driver[:-1] @ driver[:-1], 1)
    drawn = driver[1:] @ driver[:-1] / energy + random.standard_normal() / np.sqrt(energy)
    return min(max(drawn, -MOST_AUTOCORRELATION), MOST_AUTOCORRELATION)


def _draw_driver(
    index: int,
    autocorrelation: float,
    drivers: np.ndarray,
    fits: Sequence[_DrivenFit],
    random: np.random.Generator,
) -> np.ndarray:
    from scipy.linalg import cho_solve_banded, cholesky_banded

    bands, pull = np.zeros((BAND + 1, drivers.shape[1])), np.zeros(drivers.shape[1])
    bands[0], bands[1] = 1 + autocorrelation**2, -autocorrelation
    bands[0, [0, -1]] = 1
    for fit in fits:
        fit.inform(index, drivers, bands, pull)
    factor = cholesky_banded(bands, lower=True, check_finite=False)
    # With a precision of L L', noise L z on the right-hand side gives the solution its covariance.
    for offset, band in enumerate(factor * random.standard_normal(len(pull))):
        pull[offset:] += band[: len(pull) - offset]
    return cho_solve_banded((factor, True), pull, check_finite=False)
