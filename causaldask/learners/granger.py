"""Multivariate Granger causality: every F-test of a vector autoregression from one matrix inverse."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from causaldask.learners.base import Evidence, Partition
from causaldask.learners.common import allowed_links
from causaldask.learners.windows import Window, windows
from causaldask.stats.lagged import SPARE_SAMPLES, LaggedSeries
from causaldask.stats.parcorr import correlation_p_value
from causaldask.stats.products import NEGLIGIBLE, LaggedProducts


class Tests(NamedTuple):
    """The joint p-value (cause, effect), NaN if untestable, and each term's (cause, effect, lag - 1)."""

    joint: np.ndarray
    strength: np.ndarray
    p_value: np.ndarray


Fit = Callable[[Window, np.ndarray], Tests]  # tests the marked (cause, effect, lag - 1)


@dataclass(frozen=True)
class Granger:
    """Tests all lags of a cause together, given the past of every variable."""

    name: ClassVar[str] = "granger"

    def learn(self, partition: Partition) -> Evidence:
        return granger_evidence(partition, self.name, lambda series: partial(_fit, LaggedProducts(series)))

    def cost(self, rows: int, variables: int, max_lag: int) -> float:
        return (
            2e-9 * rows * variables
            + 5e-11 * rows * variables**2 * max_lag
            + 4e-10 * (variables * max_lag) ** 3
        )


def granger_evidence(partition: Partition, name: str, fitter: Callable[[LaggedSeries], Fit]) -> Evidence:
    """Fit each window that the gaps call for. An edge's links are its significant lags, or else its best."""
    allowed, lags = allowed_links(partition), partition.max_lag
    series = LaggedSeries(partition.values, lags, partition.in_season)
    fits = windows(series, allowed, name, lambda terms: terms + 1 + SPARE_SAMPLES)
    fit, joint = fitter(series), np.full(allowed.shape[:2], np.nan)
    strength, p_value = np.full((2, *allowed.shape), np.nan)
    for window in fits:
        links = np.ix_(window.causes, window.effects, np.arange(1, lags + 1))
        joint[np.ix_(*window)], strength[links], p_value[links] = fit(window, allowed[links])
    strength[~allowed] = p_value[~allowed] = np.nan
    best = np.arange(lags + 1) == np.nan_to_num(np.abs(strength), nan=-1).argmax(axis=2)[..., None]
    found = (joint < partition.alpha)[..., None] & (best | (p_value < partition.alpha / max(lags, 1)))
    return Evidence(found, strength, p_value, joint, tested=~np.isnan(joint))


def _fit(products: LaggedProducts, window: Window, allowed: np.ndarray) -> Tests:
    from scipy.special import fdtrc

    size, lags = len(window.causes), products.series.depth
    terms = size * lags
    matrix, count = products.correlation(window.columns(products.series))
    spectrum, axes = np.linalg.eigh(matrix[:terms, :terms])
    real = spectrum > NEGLIGIBLE
    root = axes[:, real] / np.sqrt(spectrum[real])  # the pseudo-inverse is root @ root.T
    projected = root.T @ matrix[:terms, terms:]
    residual = np.maximum(1 - np.sum(projected**2, axis=0), NEGLIGIBLE)
    freedom = count - int(real.sum()) - 1
    coefficients = (root @ projected).reshape(size, lags, -1).transpose(0, 2, 1)
    covariance = _cause_blocks(root, size)

    explained, rank = _explained(coefficients, covariance, _cause_blocks(axes[:, ~real], size), allowed)
    ratio = explained / np.maximum(rank, 1) / (residual / freedom)
    joint = np.where(rank > 0, fdtrc(np.maximum(rank, 1), size * freedom, ratio), np.nan)

    alone = coefficients / np.sqrt(np.maximum(covariance.diagonal(axis1=1, axis2=2), NEGLIGIBLE))[:, None]
    alone[alone**2 < NEGLIGIBLE * (residual[:, None] <= NEGLIGIBLE)] = 0
    strength = alone / np.sqrt(alone**2 + residual[:, None])
    return Tests(joint, strength, correlation_p_value(strength, freedom))


def _cause_blocks(root: np.ndarray, causes: int) -> np.ndarray:
    """The (lag, lag) blocks on the diagonal of root @ root.T."""
    rows = root.reshape(causes, len(root) // causes, root.shape[1])
    return rows @ rows.transpose(0, 2, 1)


def _explained(
    coefficients: np.ndarray, covariance: np.ndarray, redundant: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance that only each cause explains, and with how many terms.

    The test spans the combinations of allowed lags that no other columns can stand in for.
    """
    if (allowed == allowed[:, :1]).all():
        allowed = allowed[:, :1]
    identity = np.eye(allowed.shape[2])
    excluded, axes = np.linalg.eigh(redundant[:, None] + identity * ~allowed[..., None])
    testable = excluded < 1e-8
    contrasts = axes * testable[..., None, :]
    spread = contrasts.mT @ covariance[:, None] @ contrasts + identity * ~testable[..., None]
    weights = contrasts @ np.linalg.inv(spread) @ contrasts.mT
    explained = np.sum(coefficients * (weights @ coefficients[..., None])[..., 0], axis=2)
    return np.maximum(explained, 0), testable.sum(axis=2)
