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
from causaldask.spatial.network.flow import CellFlow, cell_flow, no_flow
from causaldask.spatial.network.lagged_products import CellProducts
from causaldask.spatial.network.lattice import Lattice, PatchLevel, nearest_in
from causaldask.spatial.network.scratch import SeriesFile, without_gaps
from causaldask.spatial.network.significance import unequal_variance
from causaldask.spatial.network.stencils import fit_stencils

_ALIKE = 0.85  # the correlation at which a larger patch stands in for a source
_LARGER_TRIED = 3
# A pair goes on to be refined if it has this share of the score that it needs. The rest is what a true link
# may lose because the lattice's circles are not its patches, and the source is not yet given the stencil.
_PROMISE = 0.7
_SOURCES_AT_ONCE = 1024


class Sources(NamedTuple):
    """The sources' numbers in the lattice, and their standardised series as `CellProducts` takes them."""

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


class _Targets(NamedTuple):
    numbers: np.ndarray
    residuals: np.ndarray  # of length one
    samples: np.ndarray


def stand_ins(layer: PatchLevel, tile: np.ndarray, atlas: Atlas) -> np.ndarray:
    """For each patch, the nearest one of each larger size if its series is alike, else -1."""
    lattice = atlas.lattice
    larger = [other for other in lattice.layers if other.field == layer.field and other.size > layer.size]
    own, found = _standardised(atlas, tile), np.full((len(tile), _LARGER_TRIED), -1)
    for column, other in enumerate(larger[:_LARGER_TRIED]):
        radius = atlas.patches.sizes[other.size].radius
        near = nearest_in(other, layer.points[tile - layer.first], 1, radius)[:, 0]
        distinct, place = np.unique(near, return_inverse=True)
        theirs = _standardised(atlas, distinct)[place]
        lengths = np.einsum("ij,ij->i", own, own) * np.einsum("ij,ij->i", theirs, theirs)
        found[:, column] = np.where(np.einsum("ij,ij->i", own, theirs) > _ALIKE * np.sqrt(lengths), near, -1)
    return found


def choose_sources(lattice: Lattice, alike: np.ndarray) -> np.ndarray:
    """The patches that no source stands in for, decided from the largest down."""
    is_source = np.zeros(len(alike) + 1, bool)
    for layer in lattice.layers[::-1]:
        is_source[layer.numbers] = ~is_source[alike[layer.numbers]].any(axis=1)
    return np.flatnonzero(is_source)


def lagged_products(atlas: Atlas) -> CellProducts:
    return CellProducts(atlas.timeline.steps, atlas.timeline.max_lag)


def write_sources(series: SeriesFile, first_row: int, numbers: np.ndarray, atlas: Atlas) -> None:
    series.write(first_row, lagged_products(atlas).causes(_standardised(atlas, numbers)))


def screen_tile(
    layer: PatchLevel, tile: np.ndarray, known: np.ndarray, sources: Sources, atlas: Atlas
) -> ScreenedTile:
    """The hits of a tile that are no `known` link, and the flow if the tile is of cells."""
    stencils, cells = fit_stencils(atlas, layer, tile, known), atlas.lattice.rows[tile]
    of_cells = atlas.patches.sizes[layer.size].rank == 0
    flow = cell_flow(atlas.patches.sites.points, cells, stencils) if of_cells else no_flow()
    lengths = np.sqrt(np.einsum("ij,ij->i", stencils.residuals, stencils.residuals))
    usable = (lengths > 0) & (stencils.samples >= FEWEST_SAMPLES)
    targets = _Targets(
        tile[usable], stencils.residuals[usable] / lengths[usable, None], stencils.samples[usable]
    )
    promise, source, lag = _best_sources(atlas, sources, targets, known)

    # Outliers that happen to coincide look strong, but only until their unequal variance is allowed for.
    hit = np.flatnonzero(promise)
    residuals, before = targets.residuals[hit], np.arange(atlas.timeline.steps) - lag[hit, None]
    lagged = np.take_along_axis(_standardised(atlas, source[hit]), before, axis=1) * (residuals != 0)
    promise[hit] /= np.sqrt(np.maximum(unequal_variance(lagged, residuals, targets.samples[hit]), 1))
    hit = np.flatnonzero(promise > _PROMISE)
    links = np.column_stack([*atlas.lattice.patches[[source[hit], targets.numbers[hit]]], lag[hit]])
    return ScreenedTile(Hits(targets.numbers[hit], links, promise[hit]), flow)


def _best_sources(
    atlas: Atlas, sources: Sources, targets: _Targets, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each target, the promise, source and lag of its best new link. No link has no promise."""
    patches, count, products = (
        atlas.lattice.patches[targets.numbers],
        len(targets.numbers),
        lagged_products(atlas),
    )
    promise, source_of, lag_of = np.zeros(count), np.zeros(count, int), np.zeros(count, int)
    if not count:
        return promise, source_of, lag_of
    effects, ends_here = products.effects(targets.residuals), atlas.same_place(patches, known[TARGET])
    known, ends_here = known[ends_here.any(axis=0)], ends_here[:, ends_here.any(axis=0)]
    for first in range(0, len(sources.numbers), _SOURCES_AT_ONCE):
        block = np.s_[first : first + _SOURCES_AT_ONCE]
        numbers = sources.numbers[block]
        needed = atlas.z_needed(atlas.cost(atlas.lattice.patches[numbers], patches[0]))
        scores = products.products(effects, sources.series.read(block)).reshape(-1, len(numbers))
        least = np.float32(_PROMISE * _as_score(needed.min(), targets.samples.min()))
        passed = np.flatnonzero(np.abs(scores, out=scores) > least)
        lag, target, source = np.unravel_index(passed, (products.max_lag, count, len(numbers)))
        found = scores.ravel()[passed] / _as_score(needed[source], targets.samples[target])

        better = np.flatnonzero(found > np.maximum(promise[target], _PROMISE))
        starts, ends = atlas.lattice.patches[numbers[source[better]]], patches[target[better]]
        new = ~atlas.local(atlas.patches.outlines(starts), atlas.patches.outlines(ends))
        if len(known):
            new &= ~(atlas.same_place(starts, known[SOURCE]) & ends_here[target[better]]).any(axis=1)
        better = better[new][np.argsort(-found[better[new]], kind="stable")]
        own, places = np.unique(target[better], return_index=True)
        best = better[places]
        promise[own], source_of[own], lag_of[own] = found[best], numbers[source[best]], lag[best] + 1
    return promise, source_of, lag_of


def _as_score(z: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The correlation, times the root of the samples, whose likelihood ratio has the normal score `z`."""
    return np.sqrt(-samples * np.expm1(-(z**2) / samples))


def _standardised(atlas: Atlas, numbers: np.ndarray) -> np.ndarray:
    """Without gaps, and with a mean square of one over the values just before the effects."""
    values, chosen = atlas.values.read(atlas.lattice.rows[numbers]), np.roll(atlas.timeline.effects, -1) * 1.0
    filled = without_gaps(values)
    counts = chosen.sum() if filled is values else np.maximum(np.isfinite(values) @ chosen, 1)
    spread = np.sqrt(np.square(filled, dtype=float) @ chosen / counts)
    filled /= np.where(spread > 0, spread, np.inf).astype(np.float32)[:, None]
    return filled
