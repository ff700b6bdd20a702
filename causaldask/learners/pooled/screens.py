"""What every target's proposals share: one look at all pairs of variables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.sample import Sample, centred
from causaldask.learners.pooled.terms import plain_curves, window_means
from causaldask.stats.least_squares import solve

FEWEST_SWINGS = 8  # a running mean is a stand-in only in a record this many times as long


@dataclass(frozen=True)
class Screens:
    """Single precision is enough to propose.

    innovations: (variable, step), what each variable's own past leaves, with variance one.
    even: (variable, step of the stretch), its first curve.
    same_step_curve: by pair, the effect follows a curve of the cause far better than a line, or the reverse.
    slow_means: (variable, step), its longest running mean.
    background: by pair, each variable's running mean predicts the other, as under a slow hidden driver.
    """

    innovations: np.ndarray
    even: np.ndarray
    same_step_curve: np.ndarray
    slow_means: np.ndarray
    background: np.ndarray

    @classmethod
    def of(cls, sample: Sample) -> Screens:
        terms, values = sample.terms, sample.stretch.values
        white = np.array([_innovations(sample, variable) for variable in range(terms.variables)])
        even = np.array(
            [c[0, :3] @ plain_curves(x, 1) for c, x in zip(terms.curves, values, strict=True)], np.float32
        )
        curved = scores(centred(even[:, terms.depth :].copy(), sample.sampled), white)
        plain = np.maximum(scores(white, white), curved.T)
        means = _slow_means(sample)
        slow = scores(means, white)
        # A link shows far more one way than the other, and a driver about as much both ways.
        mutual = np.minimum(slow, slow.T) > np.sqrt(np.maximum(slow, slow.T)).clip(constants.NOTABLE)
        np.fill_diagonal(mutual, False)
        return cls(white, even, curved > np.maximum(2 * plain, constants.PLAINLY), means, mutual)


def scores(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each two rows, a chi-square of their product that no single outlier can raise above one."""
    return (one @ other.T) ** 2 / np.maximum(np.square(one) @ np.square(other).T, 1e-20)


def unit_variance(errors: np.ndarray) -> np.ndarray:
    """In single precision. Zeros are steps without a sample."""
    scale = np.sqrt(np.count_nonzero(errors) / max(float(errors @ errors), 1e-20))
    return np.multiply(errors, scale, dtype=np.float32)


def _innovations(sample: Sample, variable: int) -> np.ndarray:
    own = variable + sample.terms.variables * np.arange(min(sample.terms.depth, constants.USUAL_LAG + 1) + 1)
    scatter = sample.gram.linear[own[:, None], own]
    return unit_variance(sample.errors(variable, own[1:], solve(scatter[1:, 1:], scatter[1:, 0])))


def _slow_means(sample: Sample) -> np.ndarray:
    """Zero in a record that has too few slow swings to show any."""
    stretch, steps = sample.stretch, max(constants.BACKGROUND_STEPS)
    if sample.gram.count < FEWEST_SWINGS * steps or np.bincount(stretch.start).max() < 2 * steps:
        return np.zeros((sample.terms.variables, len(sample.sampled)), np.float32)
    means = np.array([window_means(x, stretch.start, 1, steps) for x in stretch.values], np.float32)
    return centred(means[:, sample.terms.depth :], sample.sampled)
