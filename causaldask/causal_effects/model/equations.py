"""A variable's equation, and the cross-products that fit it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from causaldask.stats.least_squares import solve

BLOCK_VALUES = 2**17  # stays in the processor's cache
SPARE_ROWS = 10  # beyond the number of coefficients, for a regression to be attempted


class Terms(NamedTuple):
    """Each term is `cause`, `lag` steps back. With a `knot`, it is the excess over that value, or zero.

    A straight term has NaN for a knot. With some of the others it makes a piecewise linear curve.
    """

    cause: np.ndarray
    lag: np.ndarray
    knot: np.ndarray

    @classmethod
    def straight(cls, cause: Sequence[int] | np.ndarray, lag: Sequence[int] | np.ndarray) -> Terms:
        return cls(np.asarray(cause, np.int64), np.asarray(lag, np.int64), np.full(len(cause), np.nan))

    @classmethod
    def joined(cls, parts: Sequence[Terms]) -> Terms:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray) -> Terms:
        return Terms(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Equation:
    """The terms that may explain `effect`. The other fields are by term.

    found : it is in the graph.
    needed : a row is used only if it has this term. Gaps in the others are filled.
    log_odds : the prior log odds that it is in the model; infinite if it is certain.
    inflation : how far uneven or autocorrelated errors inflate the variance of its coefficient.
    """

    effect: int
    terms: Terms
    found: np.ndarray
    needed: np.ndarray
    log_odds: np.ndarray
    inflation: np.ndarray

    @property
    def columns(self) -> Terms:
        """The terms, and then the effect."""
        return Terms.joined([self.terms, Terms.straight([self.effect], [0])])


@dataclass(frozen=True)
class Stretch:
    """Clean values by (variable, time), with NaN in gaps; and the steps at which effects are sampled."""

    values: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, selected: np.ndarray | None, max_lag: int) -> Stretch:
        """From (time, variable) values. Steps that lack all values, such as between members, are left out."""
        gaps = np.isnan(values)
        sampled = ~gaps.all(axis=1) if gaps.any() else np.ones(len(values), bool)
        if selected is not None:
            sampled &= selected
        return cls(np.ascontiguousarray(values.T), max_lag + np.flatnonzero(sampled[max_lag:]))

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values.sum()))

    def columns(self, terms: Terms, steps: np.ndarray) -> np.ndarray:
        """By (term, step), with a last row of ones."""
        columns = np.ones((len(terms.cause) + 1, len(steps)))
        in_a_row = len(steps) and steps[-1] - steps[0] == len(steps) - 1
        for column, cause, lag, knot in zip(columns, *(part.tolist() for part in terms), strict=False):
            column[:] = self.values[
                cause, slice(steps[0] - lag, steps[-1] + 1 - lag) if in_a_row else steps - lag
            ]
            if not np.isnan(knot):
                np.maximum(column - knot, 0, out=column)
        return columns

    def regression(self, effect: int, terms: Terms, needed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps that have the effect and the `needed` terms; and there, the terms, the effect and ones."""
        columns = self.columns(Terms.joined([terms, Terms.straight([effect], [0])]), self.steps)
        if not self.has_gaps:
            return self.steps, columns
        complete = ~np.isnan(columns[np.r_[needed, True, False]]).any(axis=0)
        columns = np.compress(complete, columns, axis=1)
        # A same-step term may lie downstream of the effect, and would carry its noise into the gaps.
        _fill(columns, columns[np.r_[needed & (terms.lag > 0), False, True]])
        return self.steps[complete], columns


def _fill(columns: np.ndarray, known: np.ndarray) -> None:
    """Fill each column's gaps with its regression on `known`, so that they say nothing new of the effect."""
    gaps, products = np.isnan(columns), known @ known.T
    for index in np.flatnonzero(gaps.any(axis=1)):
        column, lacking = columns[index], np.compress(gaps[index], known, axis=1)
        column[gaps[index]] = 0
        if len(column) - lacking.shape[1] < len(known) + SPARE_ROWS:
            column[:] = 0
        else:
            column[gaps[index]] = solve(products - lacking @ lacking.T, known @ column) @ lacking


@dataclass(frozen=True)
class EquationProducts:
    """Sums over a stretch, which add up over stretches.

    flat : each equation's cross-products of its terms, its effect and ones, end to end.
    overlap : by (cause, effect), the sampled effects at which the cause is known, then or a step before.
    """

    flat: np.ndarray
    overlap: np.ndarray

    @classmethod
    def of(cls, stretch: Stretch, equations: Sequence[Equation]) -> EquationProducts:
        size = len(stretch.values)
        if not stretch.has_gaps:
            products, overlap = (
                _shared_products(stretch, equations),
                np.full((size, size), len(stretch.steps)),
            )
        else:
            designs = (stretch.regression(e.effect, e.terms, e.needed)[1] for e in equations)
            products = [columns @ columns.T for columns in designs]
            now, before = (~np.isnan(stretch.values[:, np.maximum(stretch.steps - lag, 0)]) for lag in (0, 1))
            overlap = ((now | before).astype(np.float32) @ now.T.astype(np.float32)).astype(np.int64)
        return cls(np.concatenate([matrix.ravel() for matrix in products]), overlap)

    def __add__(self, other: EquationProducts) -> EquationProducts:
        return EquationProducts(self.flat + other.flat, self.overlap + other.overlap)

    def matrices(self, equations: Sequence[Equation]) -> list[np.ndarray]:
        widths = np.array([len(equation.found) + 2 for equation in equations])
        parts = np.split(self.flat, np.cumsum(widths**2)[:-1])
        return [part.reshape(width, width) for part, width in zip(parts, widths, strict=True)]


def _shared_products(stretch: Stretch, equations: Sequence[Equation]) -> list[np.ndarray]:
    """Equations that have most terms in common take their products from one matrix."""
    columns = [equation.columns for equation in equations]
    every = Terms.joined(columns)
    keys = np.column_stack([every.cause, every.lag, np.nan_to_num(every.knot, nan=np.inf)])
    _, first, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    widths = np.array([len(terms.cause) for terms in columns])
    if len(first) ** 2 > 2 * (widths**2).sum():
        return [_products(stretch, terms) for terms in columns]
    shared = _products(stretch, every.take(first))
    owned = (np.append(own, -1) for own in np.split(places.ravel(), np.cumsum(widths)[:-1]))
    return [shared[np.ix_(own, own)] for own in owned]


def _products(stretch: Stretch, terms: Terms) -> np.ndarray:
    width = len(terms.cause) + 1
    products, rows = np.zeros((width, width)), max(BLOCK_VALUES // width, 4096)
    for start in range(0, len(stretch.steps), rows):
        block = stretch.columns(terms, stretch.steps[start : start + rows])
        products += block @ block.T
    return products
