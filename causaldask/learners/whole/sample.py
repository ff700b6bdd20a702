"""The rows that are held in memory, and the cross-products of their terms."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causaldask.learners.whole.regression import Scatter
from causaldask.learners.whole.terms import Terms
from causaldask.stats.moments import Moments

WHOLE = -1  # in place of a partition's number


@dataclass(frozen=True)
class Stretch:
    """Standardised (variable, time) values, filled where `missing`.

    `partition` numbers each step, and is negative where no effect may be sampled.
    """

    values: np.ndarray
    missing: np.ndarray
    partition: np.ndarray

    def __getitem__(self, steps: slice) -> Stretch:
        return Stretch(self.values[:, steps], self.missing[:, steps], self.partition[steps])

    def sampled(self, terms: Terms) -> np.ndarray:
        """From step `depth` on: whether a step is wanted, and it and the one before have any value."""
        voids = terms.lagged(np.array([self.missing.all(axis=0)]))[:2]
        return (self.partition[terms.depth :] >= 0) & ~voids.any(axis=0)


@dataclass(frozen=True)
class Gram:
    """The scatter of all terms. `extra` holds the nonlinear rows, so that more are cheap to add."""

    linear: np.ndarray
    extra: np.ndarray
    count: int

    def rows(self, columns: np.ndarray) -> np.ndarray:
        width = len(self.linear)
        if not len(self.extra):
            return self.linear[columns]
        rows, plain = np.empty((len(columns), self.extra.shape[1])), columns < width
        rows[plain, :width], rows[plain, width:] = (
            self.linear[columns[plain]],
            self.extra[:, columns[plain]].T,
        )
        rows[~plain] = self.extra[columns[~plain] - width]
        return rows

    def diagonal(self) -> np.ndarray:
        return np.concatenate([self.linear.diagonal(), self.extra.diagonal(len(self.linear))])


@dataclass(frozen=True)
class Sample:
    """The stretch's `values`, and centred (column, sample) arrays of its `sampled` steps.

    `holes` is None where nothing is missing.
    """

    terms: Terms
    values: np.ndarray
    sampled: np.ndarray
    lagged: np.ndarray
    curved: np.ndarray
    holes: np.ndarray | None
    partition: np.ndarray
    gram: Gram

    @classmethod
    def of(cls, stretch: Stretch, terms: Terms) -> Sample:
        """`terms` has no extras yet."""
        sampled = stretch.sampled(terms)
        lagged, holes = (
            at_steps(terms.lagged(array), sampled) for array in (stretch.values, stretch.missing)
        )
        count, partition = lagged.shape[1], stretch.partition[terms.depth :][sampled]
        lagged -= lagged.sum(axis=1, keepdims=True) / max(count, 1)
        gram = Gram(lagged @ lagged.T, np.empty((0, len(lagged))), count)
        curved = np.empty((0, count))
        return cls(
            terms, stretch.values, sampled, lagged, curved, holes if holes.any() else None, partition, gram
        )

    def extended(self, extras: np.ndarray) -> Sample:
        if not len(extras):
            return self
        added = np.empty((len(extras), len(self.sampled)))
        self.terms.nonlinear(self.values, extras, added)
        added = at_steps(added, self.sampled)
        curved = np.vstack([self.curved, added - added.sum(axis=1, keepdims=True) / max(self.gram.count, 1)])
        fresh = curved[len(self.curved) :]
        rows = np.hstack([fresh @ self.lagged.T, fresh @ curved.T])
        earlier = np.hstack([self.gram.extra, rows[:, len(self.lagged) :][:, : len(self.curved)].T])
        terms = replace(self.terms, extras=np.vstack([self.terms.extras, extras]))
        return replace(
            self, terms=terms, curved=curved, gram=replace(self.gram, extra=np.vstack([earlier, rows]))
        )

    def columns(self, columns: np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        width = len(self.lagged)
        return np.array(
            [self.lagged[c, rows] if c < width else self.curved[c - width, rows] for c in columns]
        )

    def complete(self, columns: np.ndarray, rows: slice = slice(None)) -> np.ndarray | None:
        """The samples with a true value in all of these columns. None for all."""
        if self.holes is None:
            return None
        return ~self.holes[self.terms.rows[columns, :2].ravel(), rows].max(axis=0, initial=False)

    def scatter(self, columns: np.ndarray, needed: np.ndarray, partition: int = WHOLE) -> Scatter:
        """On the samples that have the `needed` columns."""
        rows = (
            slice(None)
            if partition == WHOLE
            else slice(*np.searchsorted(self.partition, [partition, partition + 1]))
        )
        complete = self.complete(needed, rows)
        lost = np.empty(0, int) if complete is None else np.flatnonzero(~complete)
        if partition == WHOLE and 2 * len(lost) < self.gram.count:
            matrix, count = self.gram.rows(columns)[:, columns], self.gram.count - len(lost)
            if len(lost):
                values = self.columns(columns, lost)
                matrix -= values @ values.T + np.outer(*[values.sum(axis=1)] * 2) / count
            return Scatter(matrix, count)
        values = self.columns(columns, rows)
        moments = Moments.of((values if complete is None else values.compress(complete, axis=1)).T)
        return Scatter(moments.scatter, moments.count)


def at_steps(columns: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return columns if steps.all() else columns.compress(steps, axis=1)
