"""Ridge regression for numbers and logistic regression for classes, for every lead at once.

`y` is by (row, lead), with NaN where the target is missing. Each lead is fitted on the rows that it has.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from causaldask.forecasting.models.layers import Layers
from causaldask.stats.least_squares import solve

PENALTIES = np.logspace(-8, 2, 21)  # per row, on features of unit variance: from no shrinkage to nearly all
_FOLDS = 5
_NEVER = -50.0  # the log-odds of a class that a block does not hold


def choose_penalties(x: np.ndarray, y: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each lead's best penalty, and its mean squared error in cross-validation.

    The folds are runs of rows. To leave out single rows, as scikit-learn's RidgeCV does, would shrink too
    little, since the errors of neighbouring forecasts are alike. A feature of small `scales` shrinks more.
    """
    errors = np.zeros((len(PENALTIES), y.shape[1]))
    for leads, own_x, own_y in _complete_cases(x, y):
        own_x, own_y = (own_x - own_x.mean(axis=0)) * scales, own_y - own_y.mean(axis=0)
        parts = zip(np.array_split(own_x, _FOLDS), np.array_split(own_y, _FOLDS), strict=True)
        folds = [(a.T @ a, a.T @ b) for a, b in parts]
        scatter, cross = (sum(products) for products in zip(*folds, strict=True))
        errors[:, leads] = np.square(own_y).mean(axis=0)
        for fold_scatter, fold_cross in folds:
            variances, axes = np.linalg.eigh(scatter - fold_scatter)
            rotated = axes.T @ (cross - fold_cross)
            for number, penalty in enumerate(PENALTIES * len(own_x)):
                fitted = axes @ (rotated / (variances + penalty)[:, None])
                change = (fitted * (fold_scatter @ fitted - 2 * fold_cross)).sum(axis=0)
                errors[number, leads] += change / len(own_x)
    return PENALTIES[errors.argmin(axis=0)], np.maximum(errors.min(axis=0), 0)


def fit_ridge(penalties: np.ndarray, scales: np.ndarray, x: np.ndarray, y: np.ndarray) -> Layers:
    slopes, intercepts = np.zeros((x.shape[1], y.shape[1])), np.zeros(y.shape[1])
    for leads, own_x, own_y in _complete_cases(x, y):
        centre = own_x.mean(axis=0)
        own_x -= centre
        scatter, cross = own_x.T @ own_x, own_x.T @ own_y
        for penalty in np.unique(penalties[leads]):
            alike = penalties[leads] == penalty
            slopes[:, leads[alike]] = solve(
                scatter + np.diag(penalty * len(own_x) / scales**2), cross[:, alike]
            )
        intercepts[leads] = own_y.mean(axis=0) - centre @ slopes[:, leads]
    return Layers.of([slopes], [intercepts])


def fit_logistic(classes: int, x: np.ndarray, y: np.ndarray) -> Layers:
    from sklearn.linear_model import LogisticRegression

    layer = np.zeros((x.shape[1] + 1, y.shape[1], classes))
    for lead, labels in enumerate(y.T):
        known = ~np.isnan(labels)
        held = np.unique(labels[known]).astype(int)
        layer[-1, lead] = np.where(np.isin(np.arange(classes), held), 0, _NEVER)
        if len(held) > 1:
            logistic = LogisticRegression(max_iter=1000).fit(x[known].astype(float), labels[known])
            # For two classes, scikit-learn keeps only the log-odds of the second.
            layer[:, lead, held[len(held) == 2 :]] = np.vstack([logistic.coef_.T, logistic.intercept_])
    layer = layer.reshape(len(layer), -1)
    return Layers.of([layer[:-1]], [layer[-1]], classes)


def damping_of(latest: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Damped persistence: each lead's slope on the latest value, at most 1 in size."""
    damping, known = np.zeros(y.shape[1]), ~np.isnan(latest)
    for leads, own_x, own_y in _complete_cases(latest[known, None], y[known]):
        own_x -= own_x.mean()
        damping[leads] = solve(own_x.T @ own_x, own_x.T @ (own_y - own_y.mean(axis=0)))[0]
    return damping.clip(-1, 1)


def _complete_cases(x: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Leads that have the same rows, and copies of those rows in double precision."""
    known, alike = ~np.isnan(y.T), defaultdict(list)
    for lead, rows in enumerate(known):
        alike[rows.tobytes()].append(lead)
    for leads in alike.values():
        rows = known[leads[0]]
        if rows.all() and len(rows):
            yield np.array(leads), x.astype(float), y[:, leads].astype(float)
        elif rows.any():
            yield np.array(leads), x[rows].astype(float), y[np.ix_(rows, leads)].astype(float)
