"""How well a graph forecasts, cross-validated from cross-products."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.least_squares import solve
from causaldask.stats.moments import Moments
from causaldask.stats.products import LaggedProducts

FOLDS = 5


def forecast_error(values: np.ndarray, links: np.ndarray, in_season: np.ndarray | None) -> float:
    """The mean over variables of the RMSE, in standard deviations, of a linear forecast from lagged parents.

    Each of five consecutive folds is forecast from the other four. NaN if there are too few samples.
    """
    size, depth = values.shape[1], links.shape[2] - 1
    cuts = np.linspace(depth, len(values), FOLDS + 1).astype(int)
    if np.diff(cuts).min() < 2:
        return np.nan
    windows = [slice(start - depth, stop) for start, stop in pairwise(cuts)]
    folds = [
        LaggedProducts(LaggedSeries(values[rows], depth, None if in_season is None else in_season[rows]))
        for rows in windows
    ]
    errors = []
    for effect in range(size):
        causes, lags = np.nonzero(links[:, effect, 1:])
        columns = np.concatenate([[effect], (lags + 1) * size + causes])
        errors.append(held_out_error([fold.moments(columns) for fold in folds]))
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else np.nan


def held_out_error(folds: Sequence[Moments]) -> float:
    """The RMSE of column 0 regressed on the others, as a share of its standard deviation."""
    counts = np.array([fold.count for fold in folds], float)
    if counts.sum() - counts.max() <= len(folds[0].mean):
        return np.nan
    means = np.stack([fold.mean for fold in folds])
    means = np.column_stack([means - counts @ means / counts.sum(), np.ones(len(folds))])
    products = counts[:, None, None] * means[:, :, None] * means[:, None, :]
    products[:, :-1, :-1] += np.stack([fold.scatter for fold in folds])
    spread = np.sqrt(np.diagonal(products.sum(axis=0)))
    spread = np.where(spread > 0, spread, 1)
    products /= np.outer(spread, spread)
    training = products.sum(axis=0) - products
    slopes = solve(training[:, 1:, 1:], training[:, 1:, :1])[..., 0]
    residual = np.column_stack([np.ones(len(folds)), -slopes])
    return float(np.sqrt(max(np.einsum("fi,fij,fj->", residual, products, residual), 0)))
