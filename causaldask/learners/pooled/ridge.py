"""Granger's test in a vector autoregression whose other coefficients are shrunk."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.stats.least_squares import f_test, invert, solve, t_test

# As shares of a column's variance. The marginal likelihood picks one.
SHRINKAGES = 10.0 ** np.arange(-4, 1.1, 0.5)


@dataclass(frozen=True)
class ShrinkageGranger:
    """Tests all lags of a cause, with every other lagged value as a random effect.

    With many rows this is the classical test. With few it keeps its power, since the others cost no degrees
    of freedom that they do not earn.
    """

    name: ClassVar[str] = "granger"
    nonlinear: ClassVar[bool] = False

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        title = f"learn-{self.name}"
        return dispatch.by_target(
            title, _judge, baseline, dispatch.once(title, _Axes.of), join=Opinion.joined
        )


class _Axes(NamedTuple):
    """The principal axes of the lagged values, by cause and lag; and each effect's correlation with them."""

    variances: np.ndarray
    vectors: np.ndarray
    cross: np.ndarray

    @classmethod
    def of(cls, record: Record) -> _Axes:
        size, lags = record.terms.variables, np.arange(1, record.terms.depth)
        correlation, cross = _standardised(record, (np.arange(size)[:, None] + size * lags).ravel())
        variances, vectors = np.linalg.eigh(correlation)
        return cls(variances.clip(0), vectors, vectors.T @ cross)


def _judge(record: Record, targets: range, baseline: Baseline, axes: _Axes) -> Opinion:
    size, lags, count = record.terms.variables, record.terms.max_lag, record.gram.count
    tests, columns = Tests.blank(size, len(targets)), dict[int, np.ndarray]()
    spectrum, rotated = axes.variances, axes.cross[:, targets]
    shrinkages = np.append(SHRINKAGES[0.1 / count < SHRINKAGES], 0.1 / count)
    unexplained = np.maximum(1 - (1 / (spectrum + shrinkages[:, None])) @ rotated**2, 1e-12)
    deviance = count * np.log(unexplained) + np.log1p(spectrum / shrinkages[:, None]).sum(axis=1)[:, None]
    best = np.argmin(deviance, axis=0)
    for choice in np.unique(best) if lags else ():
        own, shrinkage = np.flatnonzero(best == choice), shrinkages[choice]
        effects = own + targets.start
        slopes = (axes.vectors @ (rotated[:, own] / (spectrum + shrinkage)[:, None])).reshape(size, lags, -1)
        # The variance of a cause's slopes if it has no effect: noise, and what is left of the others.
        by_cause = axes.vectors.reshape(size, lags, -1)
        posterior = (by_cause / (spectrum + shrinkage)) @ by_cause.mT
        covariance = posterior - shrinkage * posterior @ posterior
        df_resid = max(count - 1 - np.sum(spectrum / (spectrum + shrinkage)), 1)
        scale = count / unexplained[choice, own] / record.overlap_inflation(effects).T
        allowed = record.assumptions.allows(
            np.arange(size)[:, None, None], effects, np.arange(1, lags + 1)[:, None]
        )
        chi_square = (slopes * (invert(covariance) @ slopes)).sum(axis=1) * scale
        variances = covariance.diagonal(axis1=1, axis2=2).clip(1e-300)[..., None]
        by_lag = slopes**2 / variances * scale[:, None] * allowed
        # All lags together find a spread effect; the best lag alone finds a sharp one.
        together = np.where(allowed.all(axis=1), f_test(chi_square.clip(0), lags, df_resid), 1)
        alone = lags * t_test(np.sqrt(by_lag.max(axis=1)), df_resid)
        tests.p_value[:, own] = p_value = np.minimum(np.minimum(together, alone) * min(lags, 1.5), 1)
        tests.size[:, own] = np.sqrt((slopes**2 * allowed).sum(axis=1)).clip(max=1)
        for index, effect in enumerate(effects.tolist()):
            causes = np.flatnonzero(p_value[:, index] <= record.assumptions.level)
            columns[effect] = causes + size * (1 + by_lag[causes, :, index].argmax(axis=1))
    return Opinion.of(record, baseline, targets, tests, columns=columns)


def _standardised(record: Record, lagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlations of the lagged values with each other, and with what each effect's own past leaves."""
    terms, scatter = record.terms, record.gram.linear.expanded().strip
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
