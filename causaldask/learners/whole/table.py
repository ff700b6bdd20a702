"""One place to ask for the cross-products of any terms, over the whole series or a partition."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.learners.whole.pool import Pool
from causaldask.learners.whole.regression import Regression, Scatter
from causaldask.learners.whole.sample import WHOLE, Gram, Sample
from causaldask.learners.whole.terms import Terms
from causaldask.stats.lagged import SPARE_SAMPLES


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
