"""All that the learners know of a series: a sample of its rows and, if they are not all of them, the pool."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.grams import SharedGram, SubsetGram
from causaldask.learners.pooled.pool import Layer, Pool
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.terms import Terms
from causaldask.stats.lagged import SPARE_SAMPLES
from causaldask.stats.least_squares import Regression
from causaldask.stats.stepwise import DenseGram, Gram

Scatter = tuple[np.ndarray, int]  # centred cross-products, and their number of samples


@dataclass(frozen=True)
class Record:
    """The steps of the sample, and the layers of the pool, are numbered by period: a run of partitions.

    proposed: by target, if known: itself, and then the columns of its model on the sample.
    """

    sample: Sample
    pool: Pool | None
    whole: Layer
    periods: int
    assumptions: LinkAssumptions
    proposed: Sequence[np.ndarray] = ()

    @classmethod
    def of(
        cls,
        sample: Sample,
        pool: Pool | None,
        periods: int,
        assumptions: LinkAssumptions,
        proposed: Sequence[np.ndarray] = (),
    ) -> Record:
        if pool is None or not pool.layers:
            return cls(
                sample, None, Layer(sample.gram, sample.overlap(), {}, {}), periods, assumptions, proposed
            )
        whole = pool.total()
        return cls(
            sample, pool, replace(whole, gram=whole.gram.for_searching()), periods, assumptions, proposed
        )

    @property
    def terms(self) -> Terms:
        return self.sample.terms

    @property
    def gram(self) -> SharedGram:
        return self.whole.gram

    def testable(self) -> np.ndarray:
        """By (cause, effect): both vary, and they were observed together."""
        varies = self.gram.band(0)[: self.terms.variables] > 1e-12 * self.gram.count
        return varies[:, None] & varies & (self.whole.overlap >= min(2 * SPARE_SAMPLES, self.gram.count))

    def overlap_inflation(self, targets: np.ndarray | int) -> np.ndarray:
        """By (target, variable): how far stand-ins make the shared Gram overstate a chi-square."""
        known = self.whole.overlap.diagonal().clip(1)
        return self.whole.overlap[targets].clip(1) * self.gram.count / (known[targets, None] * known)

    def gram_for(self, target: int, columns: np.ndarray) -> Gram:
        """On the samples at which the target is known. A cause's stand-in only dilutes its effect."""
        if self.pool is None:
            return self.sample.gram_for(target, columns)
        subset = self.whole.observed.get(target)
        return self.gram if subset is None else SubsetGram(subset, self.gram)

    def among(self, columns: np.ndarray) -> DenseGram:
        """The same for these columns alone, numbered as they are given. The first is the target."""
        target = int(columns[0])
        if self.pool is None:
            return self.sample.among(columns)
        gram = self.gram_for(target, columns[1:])
        return DenseGram(gram.block(columns), gram.count)

    def regress(self, columns: np.ndarray) -> Regression:
        """The first of `columns` on the others, on its samples."""
        gram = self.among(columns)
        return Regression.of_first(gram.matrix, gram.count)

    def where_known(self, columns: np.ndarray) -> Iterator[Scatter]:
        """The columns, target first and then by falling strength, on samples at which parents are known."""
        sample, target = self.sample, int(columns[0])
        if self.pool is not None and target in self.whole.complete:
            gram = SubsetGram(self.whole.complete[target], self.gram)
            yield gram.block(columns), gram.count
        if self.pool is None and sample.patchy.any():
            observed, sources = sample.observed(target), self.terms.sources[columns, 0]
            choices = [sample.affordable(columns[: count + 1]) for count in range(1, len(columns))]
            choices += [observed & sample.complete(columns[sources == cause]) for cause in np.unique(sources)]
            for chosen in {
                choice.tobytes(): choice for choice in choices if (choice != observed).any()
            }.values():
                moments = sample.moments(columns, chosen)
                yield moments.scatter, moments.count

    def by_period(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scatters and counts by period, on the samples of the first column."""
        scatters, counts = np.zeros((self.periods, len(columns), len(columns))), np.zeros(self.periods, int)
        if self.pool is not None:
            for period, layer in self.pool.layers.items():
                subset = layer.observed.get(int(columns[0]))
                gram = layer.gram if subset is None else SubsetGram(subset, layer.gram)
                scatters[period], counts[period] = gram.block(columns), gram.count
            return scatters, counts
        observed = self.sample.observed(int(columns[0]))
        values, numbers = self.sample.columns(columns), self.sample.stretch.partition[self.terms.depth :]
        if not observed.all():
            values, numbers = values.compress(observed, axis=1), numbers[observed]
        for period, block in enumerate(
            np.split(values, np.searchsorted(numbers, range(1, self.periods)), axis=1)
        ):
            if count := block.shape[1]:
                block = block - block.sum(axis=1, keepdims=True) / count
                scatters[period], counts[period] = block @ block.T, count
        return scatters, counts
