"""Rows that are held in memory, and the cross-products of their terms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.grams import SharedGram, Subset, SubsetGram
from causaldask.learners.pooled.stretch import Stretch, against_lags
from causaldask.learners.pooled.terms import WINDOW, Terms
from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.moments import Moments
from causaldask.stats.products import FOLDED_WIDTH, lagged_scatter
from causaldask.stats.stepwise import DenseGram, Gram

_FEW = 16  # under one sample in this many, it is quicker to take those out than to multiply the rest


@dataclass(frozen=True)
class Sample:
    """`sampled` and the `extra` columns, centred and zero elsewhere, run from step `depth` of the stretch."""

    terms: Terms
    stretch: Stretch
    sampled: np.ndarray
    extra: np.ndarray
    gram: SharedGram

    @classmethod
    def of(cls, stretch: Stretch, terms: Terms, strip: np.ndarray | None = None) -> Sample:
        """`strip` has the `lag_products` of all variables, if they have been taken."""
        sampled = stretch.sampled(terms.depth)
        in_season = np.append(np.zeros(terms.depth), sampled)[: len(stretch.time)]
        series = LaggedSeries(stretch.values.T, terms.depth, in_season, centred=True)
        if strip is None and terms.variables > FOLDED_WIDTH:
            strip = lag_products(stretch, terms.depth, range(terms.variables))
        gram = SharedGram(lagged_scatter(series, strip), np.empty((0, terms.linear)), series.count)
        plain = cls(
            replace(terms, extras=terms.extras[:0]), stretch, sampled, np.empty((0, len(sampled))), gram
        )
        return plain.extended(terms.extras)

    def for_searching(self) -> Sample:
        return replace(self, gram=self.gram.for_searching())

    def extended(self, extras: np.ndarray) -> Sample:
        if not len(extras):
            return self
        fresh = centred(self.terms.columns(self.stretch, extras), self.sampled)
        extra = np.vstack([self.extra, fresh]) if len(self.extra) else fresh
        rows = self._against_all(fresh, extra)
        earlier = np.hstack([self.gram.extra, rows[:, self.terms.linear :][:, : len(self.extra)].T])
        gram = replace(self.gram, extra=np.vstack([earlier, rows]))
        return replace(self, terms=self.terms.extended(extras), extra=extra, gram=gram)

    def _against_all(
        self, rows: np.ndarray, extra: np.ndarray, values: np.ndarray | None = None
    ) -> np.ndarray:
        lags = range(self.terms.depth + 1)
        linear = against_lags(rows, self.stretch.values if values is None else values, lags)
        return np.hstack([linear.reshape(len(rows), -1), np.dot(rows, extra.T)])

    def columns(self, columns: np.ndarray) -> np.ndarray:
        """As (column, step), not centred."""
        terms, values, steps = self.terms, self.stretch.values, len(self.sampled)
        lags, variables = np.divmod(columns, terms.variables)
        return np.array(
            [
                values[v, terms.depth - lag :][:steps] if c < terms.linear else self.extra[c - terms.linear]
                for c, lag, v in zip(columns.tolist(), lags.tolist(), variables.tolist(), strict=True)
            ]
        ).reshape(len(columns), steps)

    @cached_property
    def levels_and_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The stretch's values and their absolute values, each of variance one and in single precision."""
        levels, sizes = self.stretch.values.astype(np.float32), np.abs(self.stretch.values, dtype=np.float32)
        for row in (*levels, *sizes):
            row /= np.sqrt(max(row @ row / len(row) - row.mean() ** 2, 1e-12))
        return levels, sizes

    @cached_property
    def patchy(self) -> np.ndarray:
        """By variable: whether it lacks a value."""
        return np.logical_or.reduce(self.stretch.missing, axis=1)

    def complete(self, columns: np.ndarray) -> np.ndarray:
        """The samples with a true value in all of these columns.

        Windows and far lags always count as true.
        """
        terms, complete = self.terms, self.sampled.copy()
        rows = terms.rows[columns]
        for column in set(rows[rows[:, 2] > WINDOW, :2].ravel().tolist()):
            lag, variable = divmod(column, terms.variables)
            if lag <= terms.depth and self.patchy[variable]:
                complete &= ~self.stretch.missing[variable, terms.depth - lag :][: len(complete)]
        return complete

    def observed(self, target: int) -> np.ndarray:
        """The samples of a target: those at which it is known, and its value before too if most have that."""
        if not self.patchy[target]:
            return self.sampled
        known, with_past = (self.complete(target + self.terms.variables * np.arange(lags)) for lags in (1, 2))
        return with_past if 2 * np.count_nonzero(with_past) >= np.count_nonzero(known) else known

    def affordable(self, columns: np.ndarray) -> np.ndarray:
        """The target's samples at which the columns are known: as many of them as leave enough, in order.

        The target is the first column.
        """
        chosen = self.observed(columns[0])
        enough = max(
            np.count_nonzero(chosen) * constants.COMPLETE_SHARE, constants.ROWS_PER_TERM * len(columns)
        )
        for column in columns[1:, None] if self.patchy.any() else ():
            if np.count_nonzero(fewer := chosen & self.complete(column)) >= enough:
                chosen = fewer
        return chosen

    def overlap(self) -> np.ndarray:
        """By pair, the samples at which both variables are known."""
        if not self.patchy.any():
            return np.full((self.terms.variables,) * 2, self.gram.count, np.float32)
        known = (~self.stretch.missing[:, self.terms.depth :] & self.sampled).astype(np.float32)
        return known @ known.T

    def moments(self, columns: np.ndarray, chosen: np.ndarray) -> Moments:
        return Moments.of(self.columns(columns).compress(chosen, axis=1).T)

    def subset(self, anchors: np.ndarray, chosen: np.ndarray) -> Subset:
        count = int(np.count_nonzero(chosen))
        if count == self.gram.count:
            return Subset(anchors, self.gram.rows(anchors), self.gram.band(0), count)
        if (self.gram.count - count) * _FEW < self.gram.count:
            return self._without(anchors, np.flatnonzero(self.sampled & ~chosen))
        weights = chosen[None].astype(float)
        rows = self._against_all(np.vstack([centred(self.columns(anchors), chosen), weights]), self.extra)
        squares = self._against_all(weights, self._squares[1], self._squares[0])[0]
        diagonal = squares - rows[-1] ** 2 / max(count, 1)
        return Subset(anchors, rows[:-1], np.where(diagonal > 1e-9 * squares, diagonal, 0), count)

    def _without(self, anchors: np.ndarray, steps: np.ndarray) -> Subset:
        """Take a few samples out of the cross-products of all."""
        lags, count = np.arange(self.terms.depth + 1)[:, None], self.gram.count - len(steps)
        lagged = (
            self.stretch.values[:, steps + self.terms.depth - lags].swapaxes(0, 1).reshape(-1, len(steps))
        )
        lost = np.vstack([lagged - self._means[:, None], self.extra[:, steps]])
        lost = np.column_stack([lost, lost.sum(axis=1) / np.sqrt(count)])
        diagonal = self.gram.band(0) - np.einsum("cs,cs->c", lost, lost)
        diagonal *= diagonal > 1e-9 * self.gram.band(0)
        return Subset(anchors, self.gram.rows(anchors) - lost[anchors] @ lost.T, diagonal, count)

    @cached_property
    def _means(self) -> np.ndarray:
        weights = self.sampled[None] / self.gram.count
        return against_lags(weights, self.stretch.values, range(self.terms.depth + 1)).ravel()

    @cached_property
    def _squares(self) -> tuple[np.ndarray, np.ndarray]:
        return self.stretch.values**2, self.extra**2

    def gram_for(self, target: int, columns: np.ndarray) -> Gram:
        """On the target's own samples; exact for `columns` and any one more."""
        observed = self.observed(target)
        if np.count_nonzero(observed) == self.gram.count:
            return self.gram
        return SubsetGram(self.subset(np.append(target, columns), observed), self.gram)

    def among(self, columns: np.ndarray) -> DenseGram:
        """Of these columns alone, on the samples of the first."""
        if not self.patchy[columns[0]]:
            return DenseGram(self.gram.block(columns), self.gram.count)
        observed = self.observed(int(columns[0]))
        values = centred(self.columns(columns), observed)
        return DenseGram(values @ values.T, int(np.count_nonzero(observed)))

    def errors(self, target: int, columns: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """By step; zero outside the target's samples."""
        errors = np.append(1, -slopes) @ self.columns(np.append(target, columns))
        return centred(errors[None], self.observed(target))[0]


def lag_products(stretch: Stretch, depth: int, variables: range) -> np.ndarray:
    """Over the samples, of these variables with every lagged value: (variable, column)."""
    present, sampled = stretch.values[variables.start : variables.stop, depth:], stretch.sampled(depth)
    products = against_lags(present if sampled.all() else present * sampled, stretch.values, range(depth + 1))
    return products.reshape(len(present), (depth + 1) * len(stretch.values))


def centred(columns: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """In place: less their mean on the chosen steps, and zero on the others."""
    if chosen.all():
        columns -= columns.sum(axis=1, keepdims=True) / max(len(chosen), 1)
        return columns
    columns -= (columns @ chosen.astype(columns.dtype))[:, None] / max(np.count_nonzero(chosen), 1)
    columns *= chosen
    return columns
