"""The columns that a model may use: lagged values, and functions of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.stretch import Stretch

# A term is a row (first, second, shape). `first` and `second` are lagged values: lag * variables + variable.
LINEAR = -1  # the value `first`, which `second` repeats
PRODUCT = -2  # of the two
WINDOW = -3  # the mean of one variable from the lag of `first` to that of `second`
BACKGROUND = -4  # the same, standing in for a slow hidden driver: it makes no link
CURVES = len(constants.CURVE_WEIGHTS)  # shapes from 0 are curves of the value; from here, it times a wave
NO_TERMS = np.empty((0, 3), int)


def price(p_value: np.ndarray | float) -> np.ndarray:
    """The chi-square of one term that has this p-value."""
    return ndtri(p_value / 2) ** 2


def plain_curves(x: np.ndarray, count: int = CURVES) -> np.ndarray:
    """A constant, x, and `count` smooth functions of it, the likeliest shapes first."""
    shapes = np.empty((count + 2, len(x)), x.dtype)
    shapes[0], shapes[1] = 1, x
    wide = np.square(x) + 4
    even = np.divide(np.square(x), wide, out=shapes[2])
    if count > 1:
        np.divide(x, np.sqrt(wide, out=wide), out=shapes[3])
        shapes[4:5] = wide
    for index, lower in zip(range(5, count + 2), (3, 2, 5, 6, 7), strict=False):
        np.multiply(shapes[lower], even, out=shapes[index])
    return shapes


def fit_curves(variables: Iterable[np.ndarray]) -> np.ndarray:
    """For each variable, mixtures of `plain_curves` that are orthonormal on it, and have no linear part.

    A variable with few distinct values has few such shapes: the other rows are zero.
    """
    grams = np.array([plain @ plain.T / max(plain.shape[1], 1) for plain in map(plain_curves, variables)])
    mixtures = np.tile(np.eye(CURVES + 2), (len(grams), 1, 1))
    for index in range(CURVES + 2):
        mixture, earlier = mixtures[:, index : index + 1], mixtures[:, :index]
        for _ in range(2):
            mixture -= mixture @ grams @ earlier.mT @ earlier
        power, plain_power = mixture @ grams @ mixture.mT, grams[:, index, index, None, None]
        mixture /= np.sqrt(np.where((power > 1e-7 * plain_power) & (plain_power > 0), power, np.inf))
    return mixtures[:, 2:]


def window_means(x: np.ndarray, start: np.ndarray, near: int, far: int) -> np.ndarray:
    """By step, the mean of `x` at lags `near` to `far`, with zero before the step's realisation starts."""
    sums, steps = np.concatenate([[0], np.cumsum(x)]), np.arange(len(x))
    return (sums[np.maximum(steps - near + 1, start)] - sums[np.maximum(steps - far, start)]) / (
        far - near + 1
    )


@dataclass(frozen=True)
class Terms:
    """The lagged values at lags 0 to max_lag + 1 come first, and then the `extras`.

    longest_lag: single lags and windows may reach this far.
    curves: `fit_curves` by variable. waves: a row (period, phase) for each cosine of the time.
    """

    variables: int
    max_lag: int
    longest_lag: int
    curves: np.ndarray
    waves: np.ndarray
    extras: np.ndarray

    @property
    def depth(self) -> int:
        """One lag more than a link may have, to condition on."""
        return self.max_lag + 1

    @property
    def linear(self) -> int:
        return self.variables * (self.depth + 1)

    @property
    def reach(self) -> int:
        """The longest lag in any column."""
        return max(self.depth, int(self.extras[:, :2].max(initial=0)) // self.variables)

    def extended(self, extras: np.ndarray) -> Terms:
        return replace(self, extras=np.vstack([self.extras, extras]))

    @cached_property
    def rows(self) -> np.ndarray:
        plain = np.arange(self.linear)
        return np.vstack([np.column_stack([plain, plain, np.full(self.linear, LINEAR)]), self.extras])

    @cached_property
    def sources(self) -> np.ndarray:
        """The two variables in each column, which are the same except in a product."""
        return self.rows[:, :2] % self.variables

    @cached_property
    def lags(self) -> np.ndarray:
        """The lag of each of the two. A window counts at its middle."""
        lags = self.rows[:, :2] // self.variables
        return np.where(self.rows[:, 2:] <= WINDOW, lags.sum(axis=1, keepdims=True) // 2, lags)

    @cached_property
    def causes(self) -> np.ndarray:
        """As `sources`, but negative for the columns that are only conditions."""
        shape, lag = self.rows[:, 2:], self.lags
        return np.where((shape == BACKGROUND) | ((shape == LINEAR) & (lag == 0)), -1, self.sources)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.share(self.rows)

    def share(self, rows: np.ndarray) -> np.ndarray:
        """The share of a pair's error rate that each term gets: more for simple shapes and short lags."""
        lags, shape = rows[:, :2].T // self.variables, rows[:, 2]
        first, second = lags.clip(1) ** -0.5 / max(np.sum(np.arange(1, self.depth) ** -0.5), 1)
        near = np.select(
            [shape == LINEAR, shape == PRODUCT, shape >= CURVES],
            [
                constants.LINEAR_SHARE,
                constants.PRODUCT_SHARE * second / self.variables,
                constants.VARYING_SHARE / max(len(self.waves), 1),
            ],
            constants.CURVE_SHARE * constants.CURVE_WEIGHTS[shape.clip(0, CURVES - 1)],
        )
        # About as many windows are tried as single lags.
        far = constants.FAR_SHARE / (2 * max(self.longest_lag, 1))
        return np.where((shape <= WINDOW) | (lags[0] > self.depth), far, first * near)

    def wave(self, number: int, time: np.ndarray) -> np.ndarray:
        period, phase = self.waves[number]
        return np.cos(2 * np.pi * (time % period) / period + phase)

    def columns(self, stretch: Stretch, rows: np.ndarray) -> np.ndarray:
        """The values of these terms as (term, step), from step `depth` on."""
        values, steps = stretch.values, max(stretch.values.shape[1] - self.depth, 0)
        columns, (lags, sources) = np.empty((len(rows), steps)), np.divmod(rows[:, :2], self.variables)
        curves: dict[int, np.ndarray] = {}

        def lagged(series: np.ndarray, lag: int) -> np.ndarray:
            return series[self.depth - lag :][:steps]

        for out, (lag, second_lag), (one, other), shape in zip(
            columns, lags, sources, rows[:, 2], strict=True
        ):
            if shape <= WINDOW or lag > self.depth:
                out[:] = lagged(window_means(values[one], stretch.start, lag, second_lag), 0)
            elif shape == LINEAR:
                out[:] = lagged(values[one], lag)
            elif shape == PRODUCT:
                np.multiply(lagged(values[one], lag), lagged(values[other], second_lag), out=out)
            elif shape >= CURVES:
                np.multiply(
                    lagged(values[one], lag), self.wave(shape - CURVES, lagged(stretch.time, 0)), out=out
                )
            else:
                if one not in curves:
                    count = rows[(sources[:, 0] == one) & (rows[:, 2] < CURVES), 2].max() + 1
                    curves[one] = self.curves[one, :count, : count + 2] @ plain_curves(values[one], count)
                out[:] = lagged(curves[one][shape], lag)
        return columns
