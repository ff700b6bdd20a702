"""Cross-products of terms: from the rows of a sample, or pooled over a long series."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causaldask.learners.whole.regression import Regression, Scatter
from causaldask.learners.whole.terms import Terms
from causaldask.statistics.lagged import SPARE_SAMPLES
from causaldask.statistics.moments import Moments

WHOLE = -1  # in place of a partition's number
BLOCK_VALUES = 2**17  # stays in the processor's cache


@dataclass(frozen=True)
class Stretch:
    """Standardised (variable, time) values, filled where `missing`.

    `partition` numbers each step, and is negative where no effect may be sampled.
    """

    values: np.ndarray
    missing: np.ndarray
    partition: np.ndarray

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
    """Rows held in memory, as centred (column, sample) arrays. `holes` is None where nothing is missing."""

    terms: Terms
    lagged: np.ndarray
    means: np.ndarray
    curved: np.ndarray
    holes: np.ndarray | None
    partition: np.ndarray
    gram: Gram

    @classmethod
    def of(cls, stretch: Stretch, terms: Terms) -> Sample:
        sampled = stretch.sampled(terms)
        lagged, holes = terms.lagged(stretch.values), terms.lagged(stretch.missing)
        if not sampled.all():
            lagged, holes = lagged.compress(sampled, axis=1), holes.compress(sampled, axis=1)
        count = lagged.shape[1]
        means = lagged.sum(axis=1, keepdims=True) / max(count, 1)
        lagged -= means
        gram = Gram(lagged @ lagged.T, np.empty((0, len(lagged))), count)
        partition = stretch.partition[terms.depth :][sampled]
        bare = replace(terms, extras=terms.extras[:0])
        sample = cls(
            bare, lagged, means, np.empty((0, count)), holes if holes.any() else None, partition, gram
        )
        return sample.extended(terms.extras)

    def extended(self, extras: np.ndarray) -> Sample:
        if not len(extras):
            return self
        added = self.terms.nonlinear(lambda column: self.lagged[column] + self.means[column], extras)
        curved = np.vstack([self.curved, added - added.mean(axis=1, keepdims=True)])
        fresh = curved[len(self.curved) :]
        rows = np.hstack([fresh @ self.lagged.T, fresh @ curved.T])
        earlier = np.hstack([self.gram.extra, rows[:, len(self.lagged) :][:, : len(self.curved)].T])
        terms = replace(self.terms, extras=np.vstack([self.terms.extras, extras]))
        return replace(
            self, terms=terms, curved=curved, gram=replace(self.gram, extra=np.vstack([earlier, rows]))
        )

    def columns(self, columns: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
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
        if partition == WHOLE and (complete is None or complete.all()):
            return Scatter(self.gram.rows(columns)[:, columns], self.gram.count)
        values = self.columns(columns, rows)
        moments = Moments.of((values if complete is None else values.compress(complete, axis=1)).T)
        return Scatter(moments.scatter, moments.count)


@dataclass(frozen=True)
class Pool:
    """Scatters that add up over a long series: one for each partition and set of `absent` variables."""

    partition: np.ndarray
    absent: np.ndarray
    counts: np.ndarray
    scatters: np.ndarray

    @classmethod
    def of(cls, stretch: Stretch, terms: Terms) -> Pool:
        sampled, partition = stretch.sampled(terms), stretch.partition[terms.depth :]
        layers = [
            (number, absent, _moments(stretch.values, terms, rows))
            for number in np.flatnonzero(np.bincount(partition[sampled]))
            for absent, rows in _layers(stretch.missing, terms, sampled & (partition == number))
        ]
        width = len(terms.rows)
        return cls(
            np.array([layer[0] for layer in layers], int),
            np.array([layer[1] for layer in layers], bool).reshape(-1, terms.variables),
            np.array([layer[2].count for layer in layers], int),
            np.array([layer[2].scatter for layer in layers]).reshape(-1, width, width),
        )

    def __add__(self, other: Pool) -> Pool:
        """Each piece stays centred on its own mean: stretches are cleaned apart, so levels may differ."""
        keys = np.vstack([np.column_stack([pool.partition, pool.absent]) for pool in (self, other)])
        keys, place = np.unique(keys, axis=0, return_inverse=True)
        counts, scatters = np.zeros(len(keys), int), np.zeros((len(keys), *self.scatters.shape[1:]))
        for pool, at in zip((self, other), np.split(place.ravel(), [len(self.counts)]), strict=True):
            counts[at] += pool.counts
            scatters[at] += pool.scatters
        return Pool(keys[:, 0], keys[:, 1:].astype(bool), counts, scatters)


def _layers(missing: np.ndarray, terms: Terms, wanted: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The complete samples; then those that lack only variables so patchy that they would starve the rest."""
    absent = np.zeros(terms.variables, bool)
    if not missing.any():
        return [(absent, wanted)]
    lacking = terms.lagged(missing).reshape(terms.depth + 1, terms.variables, -1).any(axis=0) & wanted
    patchiest = np.argsort(-lacking.sum(axis=1), kind="stable")
    # Row k: the samples that are complete without the k patchiest variables.
    complete = wanted & ~np.logical_or.accumulate(lacking[patchiest[::-1]], axis=0)[::-1]
    dropped = int(np.argmax(complete.sum(axis=1) * 0.8 ** np.arange(terms.variables)))
    layers = [
        (absent, complete[0]),
        (np.isin(np.arange(terms.variables), patchiest[:dropped]), complete[dropped] & ~complete[0]),
    ]
    return [layer for layer in layers if layer[1].any()]


def _moments(values: np.ndarray, terms: Terms, rows: np.ndarray) -> Moments:
    width = len(terms.rows)
    sums, products, step = np.zeros(width), np.zeros((width, width)), max(BLOCK_VALUES // width, 2048)
    for start in range(0, len(rows), step):
        if not (chosen := rows[start : start + step]).any():
            continue
        block = terms.lagged(values[:, start : start + step + terms.depth])
        block = block if chosen.all() else block.compress(chosen, axis=1)
        block = (
            np.vstack([block, terms.nonlinear(block.__getitem__, terms.extras)])
            if len(terms.extras)
            else block
        )
        sums += block.sum(axis=1)
        products += np.dot(block, block.T)
    count = int(rows.sum())
    return Moments(count, sums / count, products - np.outer(sums, sums / count))


@dataclass(frozen=True)
class Table:
    """All that is known of a series: a sample of its rows and, if they are not all of them, the pool."""

    sample: Sample
    pool: Pool | None
    gram: Gram

    @classmethod
    def of(cls, sample: Sample, pool: Pool | None = None) -> Table:
        if pool is None or pool.counts.sum() < sample.gram.count:
            return cls(sample, None, sample.gram)
        total, width = pool.scatters.sum(axis=0), sample.terms.linear
        return cls(sample, pool, Gram(total[:width, :width], total[width:], int(pool.counts.sum())))

    @property
    def terms(self) -> Terms:
        return self.sample.terms

    @cached_property
    def variances(self) -> np.ndarray:
        return np.maximum(self.gram.diagonal() / max(self.gram.count, 1), 1e-12)

    def testable(self) -> np.ndarray:
        """By (cause, effect): both vary, and they were observed together."""
        size, holes = self.terms.variables, self.sample.holes
        varies = self.variances[:size] > 1e-12
        if self.pool is not None:
            present, counts = ~self.pool.absent.T, self.pool.counts
        else:
            present, counts = np.ones((size, 1)) if holes is None else ~holes[:size], np.ones(1)
        together = (present * counts).astype(np.float32) @ present.T.astype(np.float32)
        return np.outer(varies, varies) & ((together > 2 * SPARE_SAMPLES) | (holes is None))

    def regress(self, columns: np.ndarray, needed: np.ndarray, partition: int = WHOLE) -> Regression | None:
        """The first of `columns` on the others."""
        return Regression.of(self.scatter(columns, needed, partition), self.variances[columns])

    def scatter(self, columns: np.ndarray, needed: np.ndarray, partition: int = WHOLE) -> Scatter:
        """From the pool, unless its gaps leave fewer samples than the sample has."""
        if self.pool is not None:
            usable = ~self.pool.absent[:, self.terms.sources[needed].ravel()].any(axis=1)
            complete = self.sample.complete(needed)
            if self.pool.counts[usable].sum() >= (
                self.sample.gram.count if complete is None else complete.sum()
            ):
                layers = np.flatnonzero(usable & ((self.pool.partition == partition) | (partition == WHOLE)))
                matrix = self.pool.scatters[np.ix_(layers, columns, columns)].sum(axis=0)
                return Scatter(matrix, int(self.pool.counts[layers].sum()))
        return self.sample.scatter(columns, needed, partition)
