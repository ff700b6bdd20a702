"""Cross-products of terms that add up over a long series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causaldask.learners.whole.sample import Stretch, at_steps
from causaldask.learners.whole.terms import Terms
from causaldask.stats.moments import Moments

BLOCK_VALUES = 2**19  # stays in the processor's cache


@dataclass(frozen=True)
class Pool:
    """Scatters that add up over a long series: one for each partition and set of `absent` variables."""

    partition: np.ndarray
    absent: np.ndarray
    counts: np.ndarray
    scatters: np.ndarray

    @classmethod
    def of(cls, stretch: Stretch, terms: Terms) -> Pool:
        layers = [
            (number, absent, _moments(part.values, terms, rows))
            for number, part in _parts(stretch, terms.depth)
            for absent, rows in _layers(part.missing, terms, part.sampled(terms))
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


def _parts(stretch: Stretch, depth: int) -> Iterator[tuple[int, Stretch]]:
    """Each partition's steps, after the `depth` steps that lead up to them."""
    steps = np.flatnonzero(stretch.partition >= 0)
    for own in np.split(steps, np.flatnonzero(np.diff(stretch.partition[steps])) + 1) if len(steps) else ():
        yield stretch.partition[own[0]], stretch[max(own[0] - depth, 0) : own[-1] + 1]


def _layers(missing: np.ndarray, terms: Terms, wanted: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The complete samples; then those that lack only variables so patchy that they would starve the rest."""
    absent = np.zeros(terms.variables, bool)
    if not wanted.any():
        return []
    if not missing.any():
        return [(absent, wanted)]
    lacking = terms.lagged(missing).reshape(terms.depth + 1, terms.variables, -1).any(axis=0) & wanted
    patchiest = np.argsort(-lacking.sum(axis=1), kind="stable")
    ranks = np.arange(1, terms.variables + 1, dtype=np.int16)[:, None]
    last_lacking = (lacking[patchiest] * ranks).max(axis=0)
    # Row k: the samples that are complete without the k patchiest variables.
    complete = wanted & (last_lacking <= np.arange(terms.variables)[:, None])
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
        block = at_steps(terms.columns(values[:, start : start + step + terms.depth]), chosen)
        sums += np.dot(block, np.ones(block.shape[1]))
        products += np.dot(block, block.T)
    count = int(rows.sum())
    return Moments(count, sums / count, products - np.outer(sums, sums / count))
