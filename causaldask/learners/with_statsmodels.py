"""Granger causality as statsmodels computes it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from causaldask.learners.base import Evidence, Partition, Untestable
from causaldask.learners.granger import Tests, granger_evidence
from causaldask.learners.windows import Window
from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.products import NEGLIGIBLE

MOST_VAR_COEFFICIENTS = 2000  # `test_causality` builds the covariance of them all for every test


@dataclass(frozen=True)
class Statsmodels:
    """`VAR.fit` and `test_causality`; or the same tests by `OLS`, for gaps, seasons and wide data."""

    name: ClassVar[str] = "statsmodels"

    def learn(self, partition: Partition) -> Evidence:
        return granger_evidence(partition, self.name, lambda series: partial(_fit, series))

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return variables**2 * (2e-3 + 4e-8 * rows * max_lag)


def _fit(series: LaggedSeries, window: Window, allowed: np.ndarray) -> Tests:
    values = series.all_standardised()
    table = window.table(series, values)
    table -= table.mean(axis=0)
    if np.linalg.eigvalsh(table.T @ table)[0] < NEGLIGIBLE * len(table):
        raise Untestable('statsmodels cannot test lags that determine one another exactly; "granger" can')
    unbroken = len(table) == series.length - series.depth
    square = len(window.causes) == len(window.effects) > 1
    if unbroken and square and allowed.all() and allowed.size <= MOST_VAR_COEFFICIENTS:
        joint, t, p_value = _by_var(values[:, window.causes], series.depth)
    else:
        joint, t, p_value = _by_ols(table, allowed)
    freedom = len(table) - len(window.causes) * series.depth - 1
    return Tests(joint, t / np.sqrt(t**2 + freedom), p_value)


def _by_var(values: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from scipy import stats
    from statsmodels.tsa.vector_ar.var_model import VAR

    fit, size = VAR(values).fit(lags), values.shape[1]
    joint = [[fit.test_causality(effect, cause).pvalue for effect in range(size)] for cause in range(size)]
    t = fit.tvalues[1:].reshape(lags, size, size).transpose(1, 2, 0)
    return np.array(joint), t, 2 * stats.t.sf(np.abs(t), fit.df_resid)


def _by_ols(table: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from scipy import stats
    from statsmodels.regression.linear_model import OLS

    causes, effects, lags = allowed.shape
    design = np.column_stack([table[:, :-effects], np.ones(len(table))])
    restrictions = np.eye(causes * lags, design.shape[1]).reshape(causes, lags, -1)
    joint, (t, p_value) = np.full((causes, effects), np.nan), np.empty((2, *allowed.shape))
    for effect in range(effects):
        fit = OLS(table[:, effect - effects], design).fit()
        t[:, effect], p_value[:, effect] = np.reshape([fit.tvalues[:-1], fit.pvalues[:-1]], (2, causes, lags))
        for cause in np.flatnonzero(allowed[:, effect].any(axis=1)):
            test = fit.f_test(restrictions[cause, allowed[cause, effect]])
            joint[cause, effect] = stats.f.sf(test.fvalue, test.df_num, causes * fit.df_resid)
    return joint, t, p_value
