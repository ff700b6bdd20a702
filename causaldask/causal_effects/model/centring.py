"""Undo the bias that removing a mean or a trend gives to lagged coefficients (Nickell 1981).

A mean holds later values, which respond to today's error, so centred terms correlate with the error. The
covariance is the error's variance times the term's summed response to it (Hahn and Kuersteiner 2002). It
takes about (1 + a) / T from an AR(1) coefficient a on members of T steps, however many members there are.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from causaldask.causal_effects.model.equations import CleanRows, Equation, Regressors
from causaldask.causal_effects.model.models import Models
from causaldask.causal_effects.model.propagation import Reach, propagate
from causaldask.stats.least_squares import solve

ROUNDS = 4  # the responses come from a fit that is itself biased at first
# A response is followed for the usual number of steps, or for the longest if it has not faded by then.
USUAL, LONGEST, FADED = 24, 200, 1e-3


class Centring(NamedTuple):
    """By variable, how many `levels` were removed from each member: its mean, and perhaps a trend.

    `length` counts a member's steps that have all their lags.
    """

    levels: np.ndarray
    length: float


def unbiased(
    matrices: Sequence[np.ndarray],
    equations: Sequence[Equation],
    places: np.ndarray,
    centring: Centring,
    sample: CleanRows,
) -> Sequence[np.ndarray]:
    """Each equation's cross-products, with that covariance added back. `places` orient same-step links."""
    if not centring.levels.any():
        return matrices
    mean_slopes, adjusted = [sample.mean_slopes(equation.terms) for equation in equations], matrices
    straight = [Regressors.straight(equation.terms.cause, equation.terms.lag) for equation in equations]
    ordered = [e.found & ((e.terms.lag > 0) | (places[e.terms.cause] < places[e.effect])) for e in equations]
    for _ in range(ROUNDS):
        fits = list(map(_fit, adjusted, ordered))
        links = np.concatenate([own * slopes for (own, _), slopes in zip(fits, mean_slopes, strict=True)])
        model = Models.of(straight, csc_array(links[None]), places[None])
        adjusted = [matrix.copy() for matrix in matrices]
        for equation, matrix, slopes, (coefficients, squares) in zip(
            equations, adjusted, mean_slopes, fits, strict=True
        ):
            levels = np.maximum(centring.levels[equation.terms.cause], centring.levels[equation.effect])
            lost = squares * levels / np.maximum(centring.length - levels, 1)
            lost *= _summed_responses(model, equation, centring.length)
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


def _summed_responses(model: Models, equation: Equation, length: float) -> np.ndarray:
    """By term, its cause's response to the equation's error, counted as often as it fits in a member."""
    (cause, lag, _), first, size = equation.terms, np.zeros(1, np.int64), model.places.shape[1]
    reach, none = Reach.of(model, first, first + equation.effect), np.zeros(size, bool)
    push = np.ones((1, 1, 1, 1))
    for steps in np.minimum([USUAL + model.terms.lag.max(initial=0), LONGEST], min(ceil(length), LONGEST)):
        responses = propagate(model, first, reach, steps, np.zeros((0, 0)), first[None], push, none, none)[0]
        if np.abs(responses[:, USUAL - 1 :]).max(initial=0) < FADED:
            break
    rows = np.full(size, -1)
    rows[reach.variable] = range(len(reach.variable))
    shares = np.maximum(1 - np.add.outer(lag, range(steps)) / length, 0)
    summed = np.where(rows[cause] >= 0, np.vecdot(shares, responses[rows[cause]]), 0)
    return np.clip(summed, -length / 2, length / 2)
