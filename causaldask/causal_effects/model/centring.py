"""Undo the bias that removing a mean or a trend gives to lagged coefficients (Nickell 1981).

A mean holds later values, which respond to today's error, so centred terms correlate with the error. The
covariance is the error's variance times the term's summed response to it (Hahn and Kuersteiner 2002). It
takes about (1 + a) / T from an AR(1) coefficient a on members of T steps, however many members there are.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from causaldask.causal_effects.model.equations import CleanRows, Equation
from causaldask.stats.least_squares import solve

ROUNDS = 4  # the responses come from a fit that is itself biased at first
LONGEST, FADED = 200, 1e-3  # steps for which a response is followed, and the size at which it is dropped


class Centring(NamedTuple):
    """By variable, how many `levels` were removed from each member: its mean, and perhaps a trend.

    `length` counts a member's steps that have all their lags.
    """

    levels: np.ndarray
    length: float


def unbiased(
    matrices: Sequence[np.ndarray],
    equations: Sequence[Equation],
    order: np.ndarray,
    centring: Centring,
    sample: CleanRows,
) -> Sequence[np.ndarray]:
    """Each equation's cross-products, with that covariance added back. `order` orients same-step links."""
    if not centring.levels.any():
        return matrices
    size, places = len(equations), np.argsort(order)
    lags = 1 + max(equation.terms.lag.max(initial=0) for equation in equations)
    mean_slopes, adjusted = [sample.mean_slopes(equation.terms) for equation in equations], matrices
    for _ in range(ROUNDS):
        links, fits = np.zeros((lags, size, size)), []
        for equation, matrix, slopes in zip(equations, adjusted, mean_slopes, strict=True):
            cause, lag, _ = equation.terms
            fits.append(
                _fit(matrix, equation.found & ((lag > 0) | (places[cause] < places[equation.effect])))
            )
            np.add.at(links[:, equation.effect], (lag, cause), fits[-1][0] * slopes)
        summed, adjusted = _summed_responses(links, centring.length), [matrix.copy() for matrix in matrices]
        for equation, matrix, slopes, (coefficients, squares) in zip(
            equations, adjusted, mean_slopes, fits, strict=True
        ):
            (cause, lag, _), effect = equation.terms, equation.effect
            levels = np.maximum(centring.levels[cause], centring.levels[effect])
            lost = squares * levels / np.maximum(centring.length - levels, 1) * summed[lag, cause, effect]
            lost *= slopes * (matrix.diagonal()[:-2] > 0)
            matrix[:-2, -2] += lost
            matrix[-2, :-2] += lost
            matrix[-2, -2] += 2 * coefficients @ lost
    return adjusted


def _fit(products: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, float]:
    """By term, its coefficient or zero; and the sum of squared errors."""
    columns, coefficients = np.r_[used, False, True], np.zeros(len(products))
    coefficients[columns] = solve(products[np.ix_(columns, columns)], products[columns, -2])
    return coefficients[:-2], max(products[-2, -2] - coefficients @ products[-2], 0)


def _summed_responses(links: np.ndarray, length: float) -> np.ndarray:
    """Shaped as `links`, by (lag, effect, cause). A response counts as often as it fits in a member."""
    within_step = np.linalg.inv(np.eye(links.shape[1]) - links[0])
    lags = [lag for lag in range(1, len(links)) if links[lag].any()]
    responses = [within_step]
    while len(responses) < min(length, LONGEST) and np.abs(responses[-len(links) :]).max() > FADED:
        pushes = (links[lag] @ responses[-lag] for lag in lags if lag <= len(responses))
        responses.append(within_step @ sum(pushes, np.zeros(within_step.shape)))
    shares = np.maximum(1 - np.add.outer(range(len(links)), range(len(responses))) / length, 0)
    return np.clip(np.tensordot(shares, responses, 1), -length / 2, length / 2)
