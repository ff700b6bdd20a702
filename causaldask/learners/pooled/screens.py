"""What every target's proposals share: one look at all pairs of variables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.dispatch import Dispatch, Pending, stacked
from causaldask.learners.pooled.sample import Sample, centred
from causaldask.learners.pooled.terms import plain_curves, window_means
from causaldask.stats.least_squares import solve

_CACHE_VALUES = 2**20
FEWEST_SWINGS = 8  # a running mean is a stand-in only in a record this many times as long


@dataclass(frozen=True)
class Screens:
    """Single precision is enough to propose.

    innovations: (variable, step), what each variable's own past leaves, with variance one.
    even: (variable, step of the stretch), its first curve.
    slow_means: (variable, step), its longest running mean.
    """

    innovations: np.ndarray
    even: np.ndarray
    slow_means: np.ndarray

    @classmethod
    def of(cls, sample: Sample, variables: range) -> Screens:
        terms, stretch, steps = sample.terms, sample.stretch, max(constants.BACKGROUND_STEPS)
        white, means = np.zeros((2, len(variables), len(sample.sampled)), np.float32)
        even = np.empty((len(variables), len(stretch.time)), np.float32)
        has_swings = (
            sample.gram.count >= FEWEST_SWINGS * steps and np.bincount(stretch.start).max() >= 2 * steps
        )
        for row, variable in enumerate(variables):
            white[row], values = innovations_of(sample, variable), stretch.values[variable]
            even[row] = terms.curves[variable, 0, :3] @ plain_curves(values, 1)
            means[row] = window_means(values, stretch.start, 1, steps)[terms.depth :] if has_swings else 0
        return cls(white, even, centred(means, sample.sampled))

    @classmethod
    def joined(cls, *parts: Screens) -> Screens:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def same_step_curves(self, sample: Sample, targets: range) -> dict[int, np.ndarray]:
        """By target, the variables of which it follows a curve far better than a line, or the reverse."""
        white, even, found = self.innovations, self.even[:, sample.terms.depth :], {}
        # The innovations have a mean of zero, so the curves' own means hardly count.
        for target, curved in zip(targets, scores(white[targets], even), strict=True):
            causes = np.flatnonzero(curved > constants.PLAINLY)
            rivals = np.vstack([white[target], centred(even[[target]], sample.sampled)])
            found[target] = causes[curved[causes] > 2 * scores(rivals, white[causes]).max(axis=0)]
        return found


def look_at_pairs(dispatch: Dispatch) -> tuple[Pending, Pending]:
    """Of a Sample: its Screens; and by (variable, variable), whether each one's running mean predicts the
    other, as under a slow hidden driver."""
    screens = dispatch.by_target("screen", Screens.of, join=Screens.joined)
    slow = dispatch.by_target("screen", _slow_scores, screens, join=stacked)
    return screens, dispatch.once("screen", _mutual, slow)


def _slow_scores(sample: Sample, variables: range, screens: Screens) -> np.ndarray:
    return scores(screens.slow_means[variables], screens.innovations)


def _mutual(sample: Sample, slow: np.ndarray) -> np.ndarray:
    """A link shows far more one way than the other, and a driver about as much both ways."""
    one, other = np.nonzero(slow > constants.NOTABLE)
    there, back, mutual = slow[one, other], slow[other, one], np.zeros(slow.shape, bool)
    mutual[one, other] = (
        np.minimum(there, back) > np.sqrt(np.maximum(there, back)).clip(constants.NOTABLE)
    ) & (one != other)
    return mutual


def scores(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each two rows, a chi-square of their product that no single outlier can raise above one."""
    found, squares = np.square(one @ other.T), np.square(one)
    rows = max(_CACHE_VALUES // max(other.shape[1], 1), 128)
    for start in range(0, len(other), rows):
        found[:, start : start + rows] /= np.maximum(
            squares @ np.square(other[start : start + rows]).T, 1e-20
        )
    return found


def unit_variance(errors: np.ndarray) -> np.ndarray:
    """In single precision. Zeros are steps without a sample."""
    scale = np.sqrt(np.count_nonzero(errors) / max(float(errors @ errors), 1e-20))
    return np.multiply(errors, scale, dtype=np.float32)


def innovations_of(sample: Sample, variable: int) -> np.ndarray:
    """What its own past leaves, with variance one."""
    own = variable + sample.terms.variables * np.arange(min(sample.terms.depth, constants.USUAL_LAG + 1) + 1)
    scatter = sample.gram.block(own)
    return unit_variance(sample.errors(variable, own[1:], solve(scatter[1:, 1:], scatter[1:, 0])))
