"""The level, trend and cycles of each variable: what is left when they are taken away is its anomaly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from causaldask.preprocessing.terms import Key, TimeTerms, polynomials, scaled_time, short_matrix, sum_waves
from causaldask.stats.least_squares import invert, solve
from causaldask.stats.moments import column_means

ROWS_PER_DEGREE = 10  # the usual rule of ten rows for each predictor
ROWS_PER_WAVE = 6  # three years of months can then have their whole annual cycle
_CACHE_VALUES = 1 << 16
_GRAM_VALUES = 1 << 21


@dataclass(frozen=True, eq=False)
class FittedBaseline:
    """`coefficients` (term, variable), fitted on `length` rows from the clock's position `start`.

    Beyond those rows the cycles go on, and the trend is held at its last value unless it `runs_on`.
    """

    start: int
    length: int
    terms: TimeTerms
    coefficients: np.ndarray
    runs_on: bool = False

    @classmethod
    def fit(
        cls, values: np.ndarray, start: int, terms: TimeTerms, allowed: np.ndarray | None = None
    ) -> FittedBaseline:
        """Least squares on the rows that each variable has. `allowed` is by (term, variable)."""
        rows, cross = len(values), terms.project(values)
        gram, inverse = _complete_gram(terms.key, rows)
        coefficients, gappy = inverse @ cross, np.isnan(cross[0])
        own = np.flatnonzero(gappy if allowed is None else gappy | ~allowed.all(0))
        group = max(_GRAM_VALUES // terms.size**2, 1)
        for columns in (own[at : at + group] for at in range(0, len(own), group)):
            chosen = values.take(columns, axis=1)
            present, level = ~np.isnan(chosen), column_means(chosen)
            usable = _affordable(terms, present.sum(0)) & (True if allowed is None else allowed[:, columns].T)
            grams = _grams(terms, present, gram) * (usable[:, :, None] & usable[:, None, :])
            cross = terms.project(np.where(present, chosen - level, 0))
            coefficients[:, columns] = solve(grams, cross.T[:, :, None])[:, :, 0].T
            coefficients[0, columns] += level
        return cls(start, rows, terms, coefficients)

    def at(self, start: int, stop: int) -> np.ndarray:
        """(row, variable) at positions of the clock."""
        values = np.zeros((stop - start, self.coefficients.shape[1]))
        self.subtract(values, start)
        return np.negative(values, out=values)

    def subtract(self, values: np.ndarray, start: int) -> None:
        """In place, from rows that begin at the position `start`."""
        (rows, width), first, terms = values.shape, start - self.start, self.terms
        if terms.is_short(rows, width) and not self.runs_on:
            _subtract_product(values, short_matrix(terms.key, first, rows, self.length), self.coefficients)
            return
        trend, waves, drifts = terms.split(self.coefficients)
        if terms.degree:
            _subtract_product(
                values, polynomials(first, rows, self.length, terms.degree, not self.runs_on), trend
            )
        else:
            by_column(np.subtract, values, trend[0])
        if len(waves):
            values -= sum_waves(terms.frequencies, waves, first, rows)
        if len(drifts):
            time = scaled_time(first, rows, self.length)
            values -= sum_waves(terms.drifting, drifts, first, rows) * time[:, None]

    def take(self, columns: np.ndarray | list[int]) -> FittedBaseline:
        return replace(self, coefficients=self.coefficients[:, columns])


def _subtract_product(values: np.ndarray, matrix: np.ndarray, coefficients: np.ndarray) -> None:
    size = max(_CACHE_VALUES // max(values.shape[1], 1), 64)
    for at in range(0, len(values), size):
        values[at : at + size] -= matrix[at : at + size] @ coefficients


def by_column(operation: np.ufunc, values: np.ndarray, operands: np.ndarray) -> None:
    """In place. Narrow rows are folded into wide ones, which is several times faster."""
    fold = 512 // max(len(operands), 1) + 1
    whole = len(values) - len(values) % fold if len(operands) and values.flags.c_contiguous else 0
    if whole:
        folded = values[:whole].reshape(-1, fold * len(operands))
        operation(folded, np.tile(operands, fold), out=folded)
    operation(values[whole:], operands, out=values[whole:])


def _affordable(terms: TimeTerms, counts: np.ndarray) -> np.ndarray:
    """(variable, term): a variable with few values gets the leading terms only."""
    waves = np.arange(2 * (len(terms.frequencies) + len(terms.drifting))) // 2 + 1
    return np.r_[np.arange(terms.degree + 1) * ROWS_PER_DEGREE, waves * ROWS_PER_WAVE] <= counts[:, None]


def _blocks(terms: TimeTerms, rows: int) -> Iterator[tuple[slice, np.ndarray]]:
    size = max(4 * _CACHE_VALUES // terms.size, 256)
    for first in range(0, rows, size):
        yield slice(first, first + size), terms.matrix(first, min(size, rows - first), rows)


@lru_cache(maxsize=8)
def _complete_gram(key: Key, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The cross-products of the terms over a record without gaps, and their inverse."""
    terms = TimeTerms.of(key)
    gram = sum((block.T @ block for _, block in _blocks(terms, rows)), np.zeros((terms.size, terms.size)))
    usable = _affordable(terms, np.array([rows]))
    return gram, invert(gram * (usable.T & usable))


def _grams(terms: TimeTerms, present: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """The same for each variable's rows. One with few gaps takes those from the complete record's."""
    rows, width = present.shape
    if width > 2 * terms.size and rows * terms.size**2 < _GRAM_VALUES:
        matrix = terms.matrix(0, rows, rows)
        products = (matrix[:, :, None] * matrix[:, None, :]).reshape(rows, -1)
        return (present.T @ products).reshape(width, *complete.shape)
    mostly = present.mean(0) > 0.9
    summed, grams = np.ascontiguousarray((present != mostly).T), np.zeros((width, *complete.shape))
    for part, block in _blocks(terms, rows) if summed.any() else ():
        for variable in np.flatnonzero(summed[:, part].any(1)):
            chosen = block[summed[variable, part]]
            grams[variable] += chosen.T @ chosen
    return np.where(mostly[:, None, None], complete - grams, grams)
