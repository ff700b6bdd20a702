"""Correlate what the stencils leave of a tile of targets with every source at every lag.

Every screened patch is a target. It is a source too, unless a larger one has nearly the same series, so
that a smooth field on a fine grid has few sources and a rough one keeps all of its cells.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.spatial.network.atlas import SOURCE, TARGET, Atlas
from causaldask.spatial.network.conditioning import FEWEST_SAMPLES
from causaldask.spatial.network.flow import CellFlow, cell_flow
from causaldask.spatial.network.lattice import Lattice, Layer, nearest_in
from causaldask.spatial.network.scratch import SeriesFile, without_gaps
from causaldask.spatial.network.significance import unequal_variance
from causaldask.spatial.network.stencils import fit_stencils

_ALIKE = 0.9  # the correlation at which a larger patch stands in for a source
_LARGER_TRIED = 3
# A pair goes on to be refined if it has this share of the score that it needs. The rest is what a true link
# may lose because the lattice's circles are not its patches, and the source is not yet given the stencil.
_PROMISE = 0.7
_SOURCES_AT_ONCE = 1024


class Sources(NamedTuple):
    """The sources' numbers in the lattice, and their series with unit variance and no gaps."""

    numbers: np.ndarray
    series: SeriesFile


@dataclass(frozen=True)
class Hits:
    """For some targets, the most promising link that ends there."""

    targets: np.ndarray  # numbers in the lattice
    links: np.ndarray  # as `link_table` has them
    promise: np.ndarray  # the score over that which is needed


@dataclass(frozen=True)
class ScreenedTile:
    hits: Hits
    flow: CellFlow


def stand_ins(layer: Layer, tile: np.ndarray, atlas: Atlas) -> np.ndarray:
    """For each patch, the nearest one of each larger size if its series is alike, else -1."""
    lattice, steps = atlas.lattice, np.flatnonzero(np.roll(atlas.timeline.effects, -1))
    larger = [other for other in lattice.layers if other.field == layer.field and other.size > layer.size]
    own, found = _standardised(atlas, tile, steps), np.full((len(tile), _LARGER_TRIED), -1)
    for column, other in enumerate(larger[:_LARGER_TRIED]):
        radius = atlas.patches.sizes[other.size].radius
        near = nearest_in(other, layer.points[tile - layer.first], 1, radius)[:, 0]
        distinct, place = np.unique(near, return_inverse=True)
        theirs = _standardised(atlas, distinct, steps)[place]
        lengths = np.einsum("ij,ij->i", own, own) * np.einsum("ij,ij->i", theirs, theirs)
        found[:, column] = np.where(np.einsum("ij,ij->i", own, theirs) > _ALIKE * np.sqrt(lengths), near, -1)
    return found


def choose_sources(lattice: Lattice, alike: np.ndarray) -> np.ndarray:
    """The patches that no source stands in for, decided from the largest down."""
    is_source = np.zeros(len(alike) + 1, bool)
    for layer in lattice.layers[::-1]:
        is_source[layer.numbers] = ~is_source[alike[layer.numbers]].any(axis=1)
    return np.flatnonzero(is_source)


def write_sources(series: SeriesFile, first_row: int, numbers: np.ndarray, atlas: Atlas) -> None:
    series.write(
        first_row, _standardised(atlas, numbers, np.flatnonzero(np.roll(atlas.timeline.effects, -1)))
    )


def screen_tile(
    layer: Layer, tile: np.ndarray, known: np.ndarray, sources: Sources, atlas: Atlas
) -> ScreenedTile:
    """The hits of a tile that are no `known` link, and the flow if the tile is of cells."""
    stencils = fit_stencils(atlas, layer, tile, known)
    cells = atlas.lattice.rows[tile]
    flow = cell_flow(atlas.patches.sites.points, cells, stencils) if _of_cells(atlas, layer) else _no_flow()
    lengths = np.sqrt(np.einsum("ij,ij->i", stencils.residuals, stencils.residuals))
    usable = (lengths > 0) & (stencils.samples >= FEWEST_SAMPLES)
    residuals = stencils.residuals[usable] / lengths[usable, None]
    return ScreenedTile(
        _best_sources(atlas, sources, tile[usable], residuals, stencils.samples[usable], known), flow
    )


def _best_sources(
    atlas: Atlas,
    sources: Sources,
    tile: np.ndarray,
    residuals: np.ndarray,
    samples: np.ndarray,
    known: np.ndarray,
) -> Hits:
    patches, lags = atlas.patches, atlas.timeline.max_lag
    targets, candidates = atlas.lattice.patches[tile], atlas.lattice.patches[sources.numbers]
    promise, source_of, lag_of = np.zeros(len(tile)), np.zeros(len(tile), int), np.ones(len(tile), int)
    # The first steps are no effects, so only zeros roll round to the end.
    leading = np.concatenate([np.roll(residuals, -lag, axis=1) for lag in range(1, lags + 1)])
    ends_here = atlas.same_place(targets, known[TARGET])
    known, ends_here = known[ends_here.any(axis=0)], ends_here[:, ends_here.any(axis=0)]
    for first in range(0, len(candidates) if len(tile) else 0, _SOURCES_AT_ONCE):
        block = np.s_[first : first + _SOURCES_AT_ONCE]
        needed = atlas.z_needed(atlas.cost(candidates[block], targets[0]))
        scores = leading @ sources.series.read(block).T
        np.abs(scores, out=scores)
        least = _PROMISE * _as_score(needed.min(), samples.min())
        rows = np.flatnonzero(scores.max(axis=1) > least)
        row, source = np.nonzero(scores[rows] > least)
        lag, target = np.divmod(rows[row], len(tile))
        found = scores[rows[row], source] / _as_score(needed[source], samples[target])
        better = np.flatnonzero(found > np.maximum(promise[target], _PROMISE))
        ends = candidates[first + source[better]], targets[target[better]]
        new = ~atlas.local(*map(patches.outlines, ends))
        if len(known):
            new &= ~(atlas.same_place(ends[0], known[SOURCE]) & ends_here[target[better]]).any(axis=1)
        better = better[new][np.argsort(-found[better[new]], kind="stable")]
        best = better[np.unique(target[better], return_index=True)[1]]
        promise[target[best]], source_of[target[best]] = found[best], first + source[best]
        lag_of[target[best]] = lag[best] + 1

    # Outliers that happen to coincide look strong, but only until their unequal variance is allowed for.
    hit = np.flatnonzero(promise)
    shifted = leading[(lag_of[hit] - 1) * len(tile) + hit]
    inflation = unequal_variance(sources.series.read(source_of[hit]) * (shifted != 0), shifted, samples[hit])
    promise[hit] /= np.sqrt(np.maximum(inflation, 1))
    hit = np.flatnonzero(promise > _PROMISE)
    return Hits(
        tile[hit], np.column_stack([candidates[source_of[hit]], targets[hit], lag_of[hit]]), promise[hit]
    )


def _as_score(z: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The correlation, times the root of the samples, whose likelihood ratio has the normal score `z`."""
    return np.sqrt(-samples * np.expm1(-(z**2) / samples))


def _standardised(atlas: Atlas, numbers: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """With a mean square of one over the values that are present at `steps`."""
    values = atlas.values.read(atlas.lattice.rows[numbers])
    filled = without_gaps(values)
    chosen = np.zeros(values.shape[1])
    chosen[steps] = 1
    counts = len(steps) if filled is values else np.maximum(np.isfinite(values) @ chosen, 1)
    spread = np.sqrt(np.square(filled, dtype=float) @ chosen / counts)
    filled /= np.where(spread > 0, spread, np.inf).astype(np.float32)[:, None]
    return filled


def _of_cells(atlas: Atlas, layer: Layer) -> bool:
    return atlas.patches.sizes[layer.size].rank == 0


def _no_flow() -> CellFlow:
    return CellFlow(np.empty(0, int), np.empty((0, 3, 2)), np.empty(0), np.empty(0))
