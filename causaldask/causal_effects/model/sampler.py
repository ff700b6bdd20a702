"""Draw an equation's terms and coefficients from their posterior, given only cross-products.

A Gibbs sampler takes each term in or out in turn (George and McCulloch 1993), with the coefficients
integrated out under Zellner's prior. The sweep operator keeps the fit current, so that to weigh a term
costs one division.
"""

from __future__ import annotations

import numpy as np
from numba import njit

COLLINEAR = 1e-10  # a term with less than this share of its variance to itself adds nothing
SCANS = 2  # of all terms, between draws
REFRESH = 20  # draws between fresh starts from the correlations, which keep rounding errors from adding up
TYPICAL = 0.2  # the partial correlation that a link is expected to have

compiled = njit(cache=True, nogil=True, error_model="numpy")


def draw_coefficients(
    products: np.ndarray,
    log_odds: np.ndarray,
    inflation: np.ndarray,
    active: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Coefficients by (draw, term); the least squares fit within the first draw's model; the error variance.

    products : of the terms, the effect and ones.
    log_odds : prior, by (draw, term). Infinite values put a term in or out for certain.
    active : the terms to start from. It is left as the last draw had it.
    """
    rows, sums = products[-1, -1], products[-1, :-1]
    scatter = products[:-1, :-1] - np.outer(sums, sums) / max(rows, 1)
    varies = scatter.diagonal() > COLLINEAR * products.diagonal()[:-1]
    if not varies[-1]:
        return np.zeros(log_odds.shape), np.zeros(len(active)), 0.0
    spread = np.sqrt(np.where(varies, scatter.diagonal(), np.inf))
    correlation = scatter / spread / spread[:, None]
    slab = max(rows * TYPICAL**2, 4.0)
    draws, fit, unexplained = _chain(
        correlation, rows, slab, np.ascontiguousarray(log_odds), inflation, active, random
    )
    units = spread[-1] / spread[:-1]
    return draws * units, fit * units, unexplained * spread[-1] ** 2


@compiled
def _chain(
    correlation: np.ndarray,
    rows: float,
    slab: float,
    log_odds: np.ndarray,
    inflation: np.ndarray,
    active: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, float]:
    count, size = log_odds.shape
    draws, fit, variance = np.zeros((count, size)), np.zeros(size), 0.0
    swept, factor, members = correlation.copy(), np.zeros((size, size)), np.zeros(size, np.int64)
    for draw in range(count):
        if draw % REFRESH == 0:
            swept = correlation.copy()
            for term in range(size):
                active[term] = active[term] and swept[term, term] > COLLINEAR
                if active[term]:
                    _sweep(swept, term, 1.0)
        for _ in range(SCANS):
            _scan(swept, rows, slab, log_odds[draw], inflation, active, random)
        used = 0
        for term in range(size):
            if active[term]:
                members[used] = term
                used += 1
                draws[draw, term] = swept[term, size]
                if draw == 0:
                    fit[term] = swept[term, size]
        chi_square = 2 * random.standard_gamma(max(rows - used - 1, 1.0) / 2)
        variance = float(abs(swept[size, size]) / chi_square)
        _factorise(swept, members[:used], factor)
        for column in range(used):
            noise = random.standard_normal()
            for row in range(column, used):
                term = members[row]
                draws[draw, term] += factor[row, column] * noise * np.sqrt(variance * inflation[term])
    return draws, fit, variance


@compiled
def _scan(
    swept: np.ndarray,
    rows: float,
    slab: float,
    log_odds: np.ndarray,
    inflation: np.ndarray,
    active: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Redraw, for each term, whether it is in the model."""
    size, used, penalty = len(active), 0, np.log1p(slab) / 2
    for term in range(size):
        used += active[term]
    for term in range(size):
        if not active[term] and (swept[term, term] < COLLINEAR or used + 3 > rows):
            continue
        if np.isinf(log_odds[term]):
            wanted = log_odds[term] > 0
        else:
            now = max(swept[size, size], COLLINEAR)
            flipped = max(now - swept[term, size] ** 2 / swept[term, term], COLLINEAR)
            df_resid = rows - used + active[term] - 2
            evidence = abs(np.log(now / flipped)) * df_resid / 2 * slab / (1 + slab) / inflation[term]
            wanted = random.random() * (1 + np.exp(penalty - evidence - log_odds[term])) < 1
        if wanted != active[term]:
            _sweep(swept, term, 1.0 if wanted else -1.0)
            active[term] = wanted
            used += 1 if wanted else -1


@compiled
def _sweep(matrix: np.ndarray, pivot: int, sign: float) -> None:
    """Take a term into the regression, or with a negative `sign` out of it (Goodnight 1979)."""
    size, inverse = len(matrix), 1 / matrix[pivot, pivot]
    line = matrix[pivot].copy()
    for row in range(size):
        share = line[row] * inverse
        for column in range(size):
            matrix[row, column] -= share * line[column]
    for other in range(size):
        matrix[pivot, other] = matrix[other, pivot] = sign * line[other] * inverse
    matrix[pivot, pivot] = -inverse


@compiled
def _factorise(swept: np.ndarray, members: np.ndarray, factor: np.ndarray) -> None:
    """The Cholesky factor of the inverse correlation of `members`, which sweeping left there, negated."""
    for column in range(len(members)):
        for row in range(column, len(members)):
            rest = -swept[members[row], members[column]]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            factor[row, column] = np.sqrt(max(rest, 1.0)) if row == column else rest / factor[column, column]
