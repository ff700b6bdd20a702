"""A variable's equation, and its terms as columns of a stretch of the series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.stats.least_squares import solve

SPARE_ROWS = 10  # beyond the number of coefficients, for a regression to be attempted


class Regressors(NamedTuple):
    """Each term is `cause`, `lag` steps back. With a `knot`, it is the excess over that value, or zero.

    A straight term has NaN for a knot. With some of the others it makes a piecewise linear curve.
    """

    cause: np.ndarray
    lag: np.ndarray
    knot: np.ndarray

    @classmethod
    def straight(cls, cause: Sequence[int] | np.ndarray, lag: Sequence[int] | np.ndarray) -> Regressors:
        return cls(np.asarray(cause, np.int64), np.asarray(lag, np.int64), np.full(len(cause), np.nan))

    @classmethod
    def joined(cls, parts: Sequence[Regressors]) -> Regressors:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray) -> Regressors:
        return Regressors(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Equation:
    """The terms that may explain `effect`. The other fields are by term.

    found : it is in the graph.
    needed : a row is used only if it has this term. Gaps in the others are filled.
    log_odds : the prior log odds that it is in the model; infinite if it is certain.
    inflation : how far uneven or autocorrelated errors inflate the variance of its coefficient.
    """

    effect: int
    terms: Regressors
    found: np.ndarray
    needed: np.ndarray
    log_odds: np.ndarray
    inflation: np.ndarray

    @property
    def columns(self) -> Regressors:
        """The terms, and then the effect."""
        return Regressors.joined([self.terms, Regressors.straight([self.effect], [0])])


@dataclass(frozen=True)
class CleanRows:
    """Clean values by (variable, time), with NaN in gaps; and the steps at which effects are sampled.

    `starts` are the times at which its spans begin. No step has a lag that reaches before its span.
    """

    values: np.ndarray
    steps: np.ndarray
    starts: np.ndarray
    has_gaps: bool

    @classmethod
    def of(
        cls, values: np.ndarray, selected: np.ndarray | None, lengths: np.ndarray, max_lag: int
    ) -> CleanRows:
        """From the (time, variable) values of spans of these `lengths`, with `max_lag` empty rows between."""
        starts, gaps = np.cumsum(lengths + max_lag) - lengths - max_lag, np.isnan(values)
        has_gaps = np.count_nonzero(gaps) > (len(values) - lengths.sum()) * values.shape[1]
        sampled = ~gaps.all(axis=1) if has_gaps else np.ones(len(values), bool)
        edges = np.add.outer(starts, range(-max_lag, max_lag)).astype(np.int64)
        sampled[edges.clip(0, len(values) - 1)] = False
        steps = np.flatnonzero(sampled if selected is None else sampled & selected)
        return cls(np.ascontiguousarray(values.T), steps, starts, bool(has_gaps))

    def columns(self, terms: Regressors, steps: np.ndarray) -> np.ndarray:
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

    def mean_slopes(self, terms: Regressors, push: float = 1e-9) -> np.ndarray:
        """By term, how far it moves on average, per unit, when its cause is raised by `push`."""
        slopes = np.ones(len(terms.knot))
        for term in np.flatnonzero(~np.isnan(terms.knot)):
            values = self.values[terms.cause[term], self.steps - terms.lag[term]]
            above = np.clip((values - terms.knot[term]) / push + 1, 0, 1)
            slopes[term] = np.nansum(above) / max(np.sum(~np.isnan(values)), 1)
        return slopes

    def regression(self, effect: int, terms: Regressors, needed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps with the effect and the `needed` terms; and there, the terms, the effect and ones."""
        columns = self.columns(Regressors.joined([terms, Regressors.straight([effect], [0])]), self.steps)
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
