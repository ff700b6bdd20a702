"""The columns that a model may use: lagged values, curves of them, products of two, and running means."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

LINEAR, PRODUCT = -1, -2
# The shape -n is the mean of the last n steps. It makes no link: it stands in for hidden slow swings and
# shifts of level, which every variable that they reach would otherwise seem to cause.
RUNNING_MEANS = (-12, -48)
# How a pair's share of the error rate is spent. With a total of log 2, the weights of all sets of terms,
# each the product of its members' weights, sum to one.
LINEAR_SHARE, CURVE_SHARE, PRODUCT_SHARE = 0.52, 0.11, 0.06
CURVE_WEIGHTS = np.array([16, 6, 3, 3, 1, 1, 1, 1]) / 32
CURVES = len(CURVE_WEIGHTS)


def plain_curves(x: np.ndarray) -> np.ndarray:
    """A constant, x, and smooth functions of it, the likeliest shapes first."""
    shapes = np.empty((CURVES + 2, len(x)), x.dtype)
    shapes[0], shapes[1] = 1, x
    even, bent, wide, cubic, fourth = shapes[2:7]
    np.sqrt(np.square(x, out=wide) + 4, out=wide)
    np.square(np.divide(x, wide, out=bent), out=even)
    np.multiply(even, bent, out=cubic)
    np.square(even, out=fourth)
    np.multiply(shapes[5:7], even, out=shapes[7:9])
    np.multiply(cubic, fourth, out=shapes[9])
    return shapes


def running_mean(x: np.ndarray, steps: int) -> np.ndarray:
    """Of the last `steps` values, or of as many as there are."""
    sums = np.cumsum(x, axis=-1)
    sums[..., steps:] -= sums[..., :-steps]
    return sums / np.arange(1, x.shape[-1] + 1).clip(max=steps)


def fit_curves(x: np.ndarray) -> np.ndarray:
    """Mixtures of `plain_curves` that are orthonormal on x, and have no linear part.

    A variable with few distinct values has few such shapes: the other rows are zero.
    """
    plain = plain_curves(x)
    gram, mixtures = plain @ plain.T / max(len(x), 1), np.eye(len(plain))
    for index, mixture in enumerate(mixtures):
        for _ in range(2):
            mixture -= (mixtures[:index] @ gram @ mixture) @ mixtures[:index]
        power = mixture @ gram @ mixture
        mixture *= power**-0.5 if power > 1e-7 * gram[index, index] > 0 else 0
    return mixtures[2:]


@dataclass(frozen=True)
class Terms:
    """Column `lag * variables + variable` is a lagged value, for lags 0 to max_lag + 1. The extras follow.

    extras: a row (first, second, shape) each. That is the product of two lagged values, or, with
        first == second, the curve with that number or a running mean.
    curves: `fit_curves` by variable.
    """

    variables: int
    max_lag: int
    curves: np.ndarray
    extras: np.ndarray

    @property
    def depth(self) -> int:
        """One lag more than a link may have, to condition on."""
        return self.max_lag + 1

    @property
    def linear(self) -> int:
        return self.variables * (self.depth + 1)

    @cached_property
    def rows(self) -> np.ndarray:
        """(first, second, shape) for every column."""
        plain = np.arange(self.linear)
        return np.vstack([np.column_stack([plain, plain, np.full(self.linear, LINEAR)]), self.extras])

    @cached_property
    def sources(self) -> np.ndarray:
        """The two variables in each column, which are the same except in a product."""
        return self.rows[:, :2] % self.variables

    @cached_property
    def lags(self) -> np.ndarray:
        return self.rows[:, :2] // self.variables

    @cached_property
    def curved(self) -> np.ndarray:
        return (self.rows[:, 2] >= 0) | (self.rows[:, 2] == PRODUCT)

    @cached_property
    def causes(self) -> np.ndarray:
        """As `sources`, but negative for the columns that make no lagged link."""
        return np.where((self.rows[:, 2:] < PRODUCT) | (self.lags == 0), -1, self.sources)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.weigh(self.rows)

    def weigh(self, rows: np.ndarray) -> np.ndarray:
        """The share of a pair's error rate that each term gets: more for simple shapes and short lags."""
        by_lag = np.arange(self.depth + 1).clip(1) ** -0.5
        by_lag /= by_lag[1 : self.depth].sum()
        first, second = by_lag[rows[:, :2].T // self.variables]
        shape = rows[:, 2]
        shares = [CURVE_SHARE * CURVE_WEIGHTS[shape.clip(0)], PRODUCT_SHARE * second / self.variables]
        return first * np.select([shape >= 0, shape == PRODUCT], shares, LINEAR_SHARE)

    def lagged(self, values: np.ndarray, spare_rows: int = 0) -> np.ndarray:
        """The linear columns, as (column, time) from step `depth` of (variable, time) values."""
        size, steps = len(values), max(values.shape[1] - self.depth, 0)
        columns = np.empty((size * (self.depth + 1) + spare_rows, steps), values.dtype)
        for lag in range(self.depth + 1):
            columns[lag * size : (lag + 1) * size] = values[:, self.depth - lag :][:, :steps]
        return columns

    def columns(self, values: np.ndarray) -> np.ndarray:
        """Every column, laid out as `lagged` is."""
        columns = self.lagged(values, len(self.extras))
        self.nonlinear(values, self.extras, columns[self.linear :])
        return columns

    def nonlinear(self, values: np.ndarray, extras: np.ndarray, out: np.ndarray) -> None:
        """Write the columns of `extras`."""
        lags, sources = np.divmod(extras[:, :2], self.variables)
        starts, steps, products = self.depth - lags, out.shape[1], extras[:, 2] == PRODUCT
        for row in np.flatnonzero(products):
            first, second = (
                values[v, at : at + steps] for v, at in zip(sources[row], starts[row], strict=True)
            )
            np.multiply(first, second, out=out[row])
        for row in np.flatnonzero(extras[:, 2] < PRODUCT):
            out[row] = running_mean(values[sources[row, 0]], -extras[row, 2])[starts[row, 0] :][:steps]
        bent = extras[:, 2] >= 0
        for variable in np.unique(sources[bent, 0]):
            rows = np.flatnonzero(bent & (sources[:, 0] == variable))
            curves = self.curves[variable, extras[rows, 2]] @ plain_curves(values[variable])
            for row, curve in zip(rows, curves, strict=True):
                out[row] = curve[starts[row, 0] :][:steps]
