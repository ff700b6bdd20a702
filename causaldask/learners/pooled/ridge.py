"""Granger's test in a vector autoregression whose other coefficients are shrunk."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.opinion import Opinion, blank
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import f_test, invert, solve, t_test

SHRINKAGES = 10.0 ** np.arange(
    -4, 1.1, 0.5
)  # as shares of a column's variance; the marginal likelihood picks one


@dataclass(frozen=True)
class ShrinkageGranger:
    """Tests all lags of a cause, with every other lagged value as a random effect.

    With many rows this is the classical test. With few it keeps its power, since the others cost no degrees
    of freedom that they do not earn.
    """

    name: ClassVar[str] = "granger"
    by_target: ClassVar[bool] = False
    nonlinear: ClassVar[bool] = False

    def judge(self, record: Record, baseline: Baseline, targets: range) -> Opinion:
        size, lags, count = record.terms.variables, record.terms.max_lag, record.gram.count
        p_value, sizes, columns = (
            blank(size, targets),
            blank(size, targets, np.float32),
            dict[int, np.ndarray](),
        )
        if not lags:
            return Opinion(targets, p_value, sizes, columns)
        lagged = (np.arange(size)[:, None] + size * np.arange(1, lags + 1)).ravel()
        correlation, cross = _standardised(record, lagged)
        spectrum, axes = np.linalg.eigh(correlation)
        spectrum, rotated = spectrum.clip(0), axes.T @ cross
        shrinkages = np.append(SHRINKAGES[0.1 / count < SHRINKAGES], 0.1 / count)
        unexplained = np.maximum(1 - (1 / (spectrum + shrinkages[:, None])) @ rotated**2, 1e-12)
        deviance = count * np.log(unexplained) + np.log1p(spectrum / shrinkages[:, None]).sum(axis=1)[:, None]
        best, inflation = np.argmin(deviance, axis=0), record.overlap_inflation()
        for choice in np.unique(best):
            effects, shrinkage = np.flatnonzero(best == choice), shrinkages[choice]
            slopes = (axes @ (rotated[:, effects] / (spectrum + shrinkage)[:, None])).reshape(size, lags, -1)
            # The variance of a cause's slopes if it has no effect: noise, and what shrinkage leaves of the
            # others.
            posterior = (axes / np.sqrt(spectrum + shrinkage)).reshape(size, lags, -1)
            posterior = posterior @ posterior.mT
            covariance = posterior - shrinkage * posterior @ posterior
            df_resid = max(count - 1 - np.sum(spectrum / (spectrum + shrinkage)), 1)
            scale = count / unexplained[choice, effects] / inflation[:, effects]
            allowed = record.assumptions.allows(
                np.arange(size)[:, None, None], effects, np.arange(1, lags + 1)[:, None]
            )
            chi_square = (slopes * (invert(covariance) @ slopes)).sum(axis=1) * scale
            by_lag = (
                slopes**2
                / covariance.diagonal(axis1=1, axis2=2).clip(1e-300)[..., None]
                * scale[:, None]
                * allowed
            )
            # All lags together find a spread effect; the best lag alone finds a sharp one.
            together = np.where(allowed.all(axis=1), f_test(chi_square.clip(0), lags, df_resid), 1)
            alone = lags * t_test(np.sqrt(by_lag.max(axis=1)), df_resid)
            p_value[:, effects] = np.minimum(np.minimum(together, alone) * min(lags, 1.5), 1)
            sizes[:, effects] = np.sqrt((slopes**2 * allowed).sum(axis=1)).clip(max=1)
            for index, effect in enumerate(effects.tolist()):
                causes = np.flatnonzero(p_value[:, effect] <= record.assumptions.level)
                columns[effect] = causes + size * (1 + by_lag[causes, :, index].argmax(axis=1))
        return Opinion(targets, p_value, sizes, columns)


def _standardised(record: Record, lagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlations of the lagged values with each other, and with what each effect's own past leaves."""
    terms, scatter = record.terms, record.gram.linear
    own = np.arange(terms.variables)[:, None] + terms.variables * np.arange(terms.depth)
    blocks = scatter[own[:, :, None], own[:, None, :]]
    weights = np.column_stack([np.ones(len(own)), -solve(blocks[:, 1:, 1:], blocks[:, 1:, :1])[..., 0]])
    cross = np.einsum("cvk,vk->cv", scatter[lagged][:, own], weights)
    left = np.einsum("vk,vk->v", blocks[:, 0], weights)
    spread, error_spread = (
        np.sqrt(np.where(v > 1e-12 * record.gram.count, v, np.inf))
        for v in (scatter.diagonal()[lagged], left)
    )
    return scatter[np.ix_(lagged, lagged)] / spread / spread[:, None], cross / spread[:, None] / error_spread
