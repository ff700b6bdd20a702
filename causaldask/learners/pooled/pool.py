"""Cross-products that add up over a long series."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import add
from typing import Any

import numpy as np

from causaldask.learners.pooled.grams import SharedGram, Subset
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import Stretch
from causaldask.learners.pooled.terms import Terms


@dataclass(frozen=True)
class Layer:
    """The moments of some rows.

    overlap: by pair, the samples at which both variables are known.
    observed, complete: by target, for those whose own samples, or whose samples with every parent known,
        are fewer than all.
    """

    gram: SharedGram
    overlap: np.ndarray
    observed: dict[int, Subset]
    complete: dict[int, Subset]

    @classmethod
    def of(cls, sample: Sample, anchors: Sequence[np.ndarray]) -> Layer:
        """`anchors` are by target: itself, and then the columns of its model on the sample."""
        layer = cls(sample.gram, sample.overlap(), {}, {})
        for own in anchors if sample.patchy.any() else ():
            for subsets, chosen in (
                (layer.observed, sample.observed(own[0])),
                (layer.complete, sample.affordable(own)),
            ):
                if np.count_nonzero(chosen) < sample.gram.count:
                    subsets[int(own[0])] = sample.subset(own, chosen)
        return layer

    def __add__(self, other: Layer) -> Layer:
        def both(mine: dict[int, Subset], theirs: dict[int, Subset]) -> dict[int, Subset]:
            return {
                target: mine.get(target, self._whole(known)) + theirs.get(target, other._whole(known))
                for target, known in (mine | theirs).items()
            }

        subsets = both(self.observed, other.observed), both(self.complete, other.complete)
        return Layer(self.gram + other.gram, self.overlap + other.overlap, *subsets)

    def _whole(self, like: Subset) -> Subset:
        return Subset(like.anchors, self.gram.rows(like.anchors), self.gram.band(0), self.gram.count)


@dataclass(frozen=True)
class Pool:
    """A layer for each number that a stretch's steps have."""

    layers: dict[int, Layer]

    @classmethod
    def of(
        cls, stretch: Stretch, terms: Terms, anchors: Sequence[np.ndarray], strips: Sequence[np.ndarray] = ()
    ) -> Pool:
        """`strips` has the `lag_products` of each of its runs, if they have been taken."""
        runs = zip_longest(runs_of(stretch, terms), strips)
        return cls.summing(
            (number, Layer.of(Sample.of(run, terms, strip), anchors)) for (number, run), strip in runs
        )

    @classmethod
    def summing(cls, numbered: Iterable[tuple[int, Layer]]) -> Pool:
        layers: dict[int, Any] = {}
        for number, layer in numbered:
            if number >= 0 and layer.gram.count:
                layers[number] = layers[number] + layer if number in layers else layer
        return cls(layers)

    def __add__(self, other: Pool) -> Pool:
        return Pool.summing([*self.layers.items(), *other.layers.items()])

    def total(self) -> Layer:
        return reduce(add, (self.layers[number] for number in sorted(self.layers)))


def runs_of(stretch: Stretch, terms: Terms) -> Iterator[tuple[int, Stretch]]:
    """Runs of steps that have one number, each after the earlier steps that its terms reach."""
    steps = np.flatnonzero(stretch.partition >= 0)
    for own in np.split(steps, np.flatnonzero(np.diff(stretch.partition[steps])) + 1) if len(steps) else ():
        first = max(own[0] - terms.reach, 0)
        part = stretch[first : own[-1] + 1]
        numbers = np.where(np.arange(first, own[-1] + 1) < own[0], -1, part.partition)
        yield int(stretch.partition[own[0]]), Stretch(part.values, part.missing, numbers, part.time)
