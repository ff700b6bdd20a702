"""Choose the degree of the polynomial trend.

A line goes on slight evidence, since it costs a linear system one degree of freedom. It does not go on none:
it would add an error of its own to a nonlinear system with little noise. A curve needs firm evidence.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.preprocessing.baseline import ROWS_PER_DEGREE, FittedBaseline
from causaldask.preprocessing.terms import TimeTerms, polynomials
from causaldask.stats.least_squares import NEGLIGIBLE, cholesky
from causaldask.stats.moments import column_means

MOST_DEGREE = 8  # follows an annual cycle in a record of under two years, which is too short for waves
_BLOCKS = 128  # means over so many blocks hold all that such a polynomial can see
_BAR = 6.6  # the chi-square that one term passes by chance once in a hundred times
_PER_DEGREE = 3  # above the 2 of Akaike's criterion, since detrending red noise makes it look whiter


class Trends(NamedTuple):
    """The `degree` for all variables; and by variable, whether a trend shows, and whether it bends."""

    degree: int
    shows: np.ndarray
    curved: np.ndarray


def find_trends(values: np.ndarray, chances: int = 1, warming: bool = False) -> Trends:
    """Regress block means on their last value, and ask what each power of time adds.

    `chances` is how many such arrays are tested, as the batches of a long series are. With `warming`, a line
    goes in any case.
    """
    means = block_means(values, max(-(-len(values) // _BLOCKS), 1))
    most, width = min(len(means) // ROWS_PER_DEGREE, MOST_DEGREE), values.shape[1]
    if most < 1:
        return Trends(0, np.zeros(width, bool), np.zeros(width, bool))
    means = means - column_means(means)
    unexplained, autocorrelation, count = _autoregressions(means, most)
    degrees = np.arange(most + 1)[:, None]
    gain = np.maximum(count - degrees - 2, 0) * np.log(unexplained[0] / unexplained)
    gain = np.where(degrees * ROWS_PER_DEGREE > count + 1, 0, gain)
    # By chance a random walk gains twice as much from each high degree as white noise does. So does any
    # series that forgets its past fewer than about thirty times in the record.
    wandering = np.clip(1.3 - count * (1 - autocorrelation) / 30, 0, 1)
    score = gain / _repeats(means) - _PER_DEGREE * (degrees + wandering * np.maximum(degrees - 2, 0))
    curved = score[1:].max(0) - score[1] > _BAR + 2 * np.log(width * chances)
    degree = int((gain - _PER_DEGREE * degrees)[:, curved].argmax(0).max(initial=1))
    shows = curved | (score[1:].max(0) > _BAR) | _drifts(means)
    # Where the test has any power, this bar passes noise in about one record of twenty.
    slopes = _slope_chi_square(means) > 2 * np.log(width * chances) + 2.5
    strong = score[1:].max(0) > _BAR + 2 * np.log(width * chances)
    return Trends(degree if warming or (curved | slopes | strong).any() else 0, shows, curved)


def _slope_chi_square(means: np.ndarray) -> np.ndarray:
    """Of a line, with the sample size reduced by its residuals' autocorrelation (Santer et al. 2000)."""
    line = FittedBaseline.fit(means, 0, TimeTerms(1)).at(0, len(means)) + 0 * means
    errors, tiny = np.nan_to_num(means - line), np.finfo(float).tiny
    squares = (errors**2).sum(0) + NEGLIGIBLE * np.nansum(means**2, axis=0) + tiny
    slope = ((errors[1:] * errors[:-1]).sum(0) / squares).clip(0)
    return np.nansum(line**2, axis=0) / squares * (~np.isnan(means)).sum(0) * (1 - slope) / (1 + slope)


def block_means(values: np.ndarray, size: int) -> np.ndarray:
    """Of the values that each whole block of `size` rows has."""
    blocks = values[: len(values) // size * size].reshape(-1, size, values.shape[1])
    means = np.ones(size) @ blocks / size
    if np.isnan(means).any():
        present = ~np.isnan(blocks)
        counts = np.ones(size) @ present
        means = np.ones(size) @ np.where(present, blocks, 0) / np.where(counts, counts, np.nan)
    return means


def _autoregressions(means: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sum of squared errors (degree, variable), the slope without a trend, and the count of pairs."""
    pairs = ~np.isnan(means[1:] + means[:-1])
    now, before = np.where(pairs, means[1:], 0), np.where(pairs, means[:-1], 0)
    basis, count = polynomials(1, len(now), len(means), most), pairs.sum(0)
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1) / len(basis)
    factor = cholesky((pairs[:, : 1 if pairs.all() else None].T @ products).reshape(-1, most + 1, most + 1))
    redundant = factor.diagonal(axis1=1, axis2=2)[:, :, None] == 0
    whitener = np.linalg.inv(factor + redundant * np.eye(most + 1)) * ~redundant / len(basis) ** 0.5
    y, x = ((whitener @ (side.T @ basis)[:, :, None])[:, :, 0].T for side in (now, before))
    tiny = NEGLIGIBLE * (now**2 + before**2).sum(0) + np.finfo(float).tiny
    yy, xx = (np.maximum((side**2).sum(0) - (z**2).cumsum(0), tiny) for side, z in ((now, y), (before, x)))
    xy = (now * before).sum(0) - (x * y).cumsum(0)
    # A pure polynomial is also predicted exactly by its last value and a lower degree: prefer the former.
    return np.where(yy > tiny, np.maximum(yy - xy / xx * xy, tiny), tiny / 1000), xy[0] / xx[0], count


def _repeats(means: np.ndarray) -> np.ndarray:
    """The variance inflation of steps that follow each other, as those of a smooth random swing do."""
    steps = np.diff(means, axis=0)
    steps = np.nan_to_num(steps - column_means(steps))
    momentum = (steps[1:] * steps[:-1]).sum(0) / ((steps**2).sum(0) + np.finfo(float).tiny)
    momentum = momentum.clip(0, 0.7)  # a trend with little noise is as smooth, and must still pass
    return (1 + momentum) / (1 - momentum)


def _drifts(means: np.ndarray) -> np.ndarray:
    """A steep, clean trend is its own best predictor, so it shows only in the mean of its steps."""
    steps = np.nan_to_num(np.diff(means, axis=0))
    return steps.sum(0) ** 2 > 2 * _BAR * _repeats(means) * (steps**2).sum(0)


def steady(values: np.ndarray) -> np.ndarray:
    """By variable: whether each third of the record has over half the slope of the steepest, in one sense.

    Only such a line is worth extending: that of a slow oscillation leads a forecast astray.
    """
    if len(values) < 3 * ROWS_PER_DEGREE:
        return np.zeros(values.shape[1], bool)
    slopes = np.array(
        [FittedBaseline.fit(third, 0, TimeTerms(1)).coefficients[1] for third in np.array_split(values, 3)]
    )
    slopes *= np.sign(slopes.sum(0))
    return 2 * slopes.min(0) > slopes.max(0)
