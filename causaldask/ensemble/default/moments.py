"""One batch's cross-products, as a run store keeps them and as the tree merges them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.default.survey import Measurement
from causaldask.learners.pooled.grams import SharedGram, Subset
from causaldask.learners.pooled.pool import Layer, Pool
from causaldask.learners.pooled.stretch import Stretch
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.stats.toeplitz import LaggedScatter


@dataclass(frozen=True)
class BatchMoments:
    """The layers of a Pool, stacked, and what cleaning did to their rows.

    linear: each one's whole matrix, or its strip and then its ends.
    subsets: a row (layer, is complete, target, count, anchors) each, beside their diagonals.
    anchors, rows: those of all subsets, end to end.
    """

    cleaning: Cleaning
    pieces: np.ndarray
    counts: np.ndarray
    linear: np.ndarray
    extra: np.ndarray
    overlap: np.ndarray
    subsets: np.ndarray
    diagonals: np.ndarray
    anchors: np.ndarray
    rows: np.ndarray

    @classmethod
    def measure(
        cls, design: Measurement, cleaned: tuple[Stretch, Cleaning], strips: Sequence[np.ndarray] = ()
    ) -> BatchMoments:
        return cls.of(Pool.of(cleaned[0], design.terms, design.anchors, strips), cleaned[1])

    @classmethod
    def of(cls, pool: Pool, cleaning: Cleaning) -> BatchMoments:
        layers = list(pool.layers.values())
        listed = [
            ((index, complete, target, subset.count, len(subset.anchors)), subset)
            for index, layer in enumerate(layers)
            for complete, subsets in enumerate((layer.observed, layer.complete))
            for target, subset in subsets.items()
        ]
        return cls(
            cleaning,
            np.array(list(pool.layers), int),
            np.array([layer.gram.count for layer in layers], int),
            _packed([layer.gram.linear for layer in layers]),
            _stacked([layer.gram.extra for layer in layers]),
            _stacked([layer.overlap for layer in layers]),
            np.array([row for row, _ in listed], int).reshape(-1, 5),
            np.array([subset.diagonal for _, subset in listed]),
            np.array([anchor for _, subset in listed for anchor in subset.anchors], int),
            np.array([row for _, subset in listed for row in subset.rows]),
        )

    def pool(self, numbers: Sequence[int]) -> Pool:
        """`numbers` gives the partition of each piece; those that are negative are left out."""
        layers = [
            Layer(SharedGram(_unpacked(linear, len(overlap)), extra, int(count)), overlap, {}, {})
            for count, linear, extra, overlap in zip(
                self.counts, self.linear, self.extra, self.overlap, strict=True
            )
        ]
        ends = np.cumsum(self.subsets[:, 4])
        for (index, complete, target, count, size), end, diagonal in zip(
            self.subsets.tolist(), ends, self.diagonals, strict=True
        ):
            subset = Subset(self.anchors[end - size : end], self.rows[end - size : end], diagonal, count)
            (layers[index].complete if complete else layers[index].observed)[target] = subset
        return Pool.summing((numbers[piece], layer) for piece, layer in zip(self.pieces, layers, strict=True))


def _packed(scatters: Sequence[LaggedScatter]) -> np.ndarray:
    if any(scatter.is_whole for scatter in scatters) or not scatters:
        return _stacked([scatter.expanded().strip for scatter in scatters])
    size, width = scatters[0].strip.shape
    packed = np.zeros((len(scatters), size + max(len(scatter.ends) for scatter in scatters), width))
    for rows, scatter in zip(packed, scatters, strict=True):
        rows[:size], rows[size : size + len(scatter.ends)] = scatter.strip, scatter.ends
    return packed


def _unpacked(rows: np.ndarray, variables: int) -> LaggedScatter:
    if len(rows) == rows.shape[1]:
        return LaggedScatter.whole(rows)
    return LaggedScatter(rows[:variables], rows[variables:])


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return arrays[0][None] if len(arrays) == 1 else np.array(arrays)
