"""Regress a tile of screened patches on their own past and their neighbours' last values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from causaldask.spatial.network.atlas import TARGET, Atlas, PatchLink
from causaldask.spatial.network.lattice import NEIGHBOURS, PatchLevel, nearest_in
from causaldask.spatial.network.scratch import without_gaps
from causaldask.stats.least_squares import solve

_OWN_LAGS = 3
_BATCH_VALUES = 1 << 18  # of the regressors: they stay in the processor's cache
_RIDGE = 1e-5  # of a regressor's sum of squares, which is as far as single precision can tell columns apart


class Stencils(NamedTuple):
    """A row for each patch."""

    residuals: np.ndarray  # zero at the steps that are not used
    samples: np.ndarray
    neighbours: np.ndarray  # their rows in the scratch file
    shares: (
        np.ndarray
    )  # (all steps, first half, second half), patch, neighbour: the part that comes from each
    persistence: np.ndarray  # the part that is kept or comes from any neighbour


def fit_stencils(atlas: Atlas, layer: PatchLevel, tile: np.ndarray, known: np.ndarray) -> Stencils:
    """`tile` has numbers in the lattice. A patch is also given the `known` links that end there."""
    rows, depth = atlas.lattice.rows[tile], atlas.timeline.depth
    neighbours, other_fields = _neighbours(atlas, layer, tile), _other_fields(atlas, layer, tile)
    drivers, driver_of = _drivers(atlas, tile, known)
    needed, place = np.unique(np.column_stack([rows, neighbours, other_fields]), return_inverse=True)
    values, place = atlas.values.read(needed), place.reshape(len(tile), -1)
    values /= np.fmax(np.fmax.reduce(np.abs(values), axis=None), 1e-30)  # or their squares may not fit
    filled, effects, steps = without_gaps(values), atlas.timeline.effects[depth:], values.shape[1]
    last = np.s_[depth - 1 : -1]

    terms = 1 + _OWN_LAGS + place.shape[1] - 1 + driver_of.shape[1]
    size = max(_BATCH_VALUES // (terms * steps), 1)
    residuals, samples = np.zeros((len(tile), steps), np.float32), np.zeros(len(tile), int)
    coefficients = np.zeros((3, len(tile), terms))
    for at in range(0, len(tile), size):
        batch = np.s_[at : at + size]
        own, beside, above = place[batch, 0], place[batch, 1 : 1 + NEIGHBOURS], place[batch, 1 + NEIGHBOURS :]
        series = filled[own]
        # Differences from the patch itself are far less collinear than the neighbours, and zero in a gap.
        differences = values[beside, last] - values[own, None, last]
        columns = [
            differences if filled is values else without_gaps(differences),
            *(series[:, None, depth - lag : -lag] for lag in range(1, _OWN_LAGS + 1)),
            filled[above, last],
            drivers[driver_of[batch], depth:],
            np.ones((len(own), 1, steps - depth), np.float32),
            series[:, None, depth:],
        ]
        design, used = (
            np.concatenate(columns, axis=1),
            effects & np.isfinite(values[own, depth:] + values[own, last]),
        )
        if not used.all():
            design *= used[:, None]
        coefficients[:, batch] = _solve_with_halves(design)
        weights = np.column_stack([-coefficients[0, batch], np.ones(len(own))]).astype(np.float32)
        residuals[batch, depth:], samples[batch] = (weights[:, None] @ design)[:, 0], used.sum(axis=1)
    return Stencils(
        residuals, samples, neighbours, coefficients[..., :NEIGHBOURS], coefficients[0, :, NEIGHBOURS]
    )


def _solve_with_halves(design: np.ndarray) -> np.ndarray:
    """The coefficients of the last row on the others, over all steps and over each half."""
    halves = [(half @ half.mT).astype(float) for half in np.array_split(design, 2, axis=2)]
    products = np.array([halves[0] + halves[1], *halves])
    diagonal = np.einsum("...ii->...i", products)
    diagonal += _RIDGE * diagonal
    return solve(products[..., :-1, :-1], products[..., :-1, -1:])[..., 0]


def _neighbours(atlas: Atlas, layer: PatchLevel, tile: np.ndarray) -> np.ndarray:
    size, rows = atlas.patches.sizes[layer.size], atlas.lattice.rows
    if size.rank == 0:
        return atlas.lattice.cell_neighbours[rows[tile]]
    found = nearest_in(
        layer, layer.points[tile - layer.first], NEIGHBOURS + 1, min(2 * size.radius, atlas.reach)
    )[:, 1:]
    return rows[np.where(found < 0, tile[:, None], found)]


def _other_fields(atlas: Atlas, layer: PatchLevel, tile: np.ndarray) -> np.ndarray:
    """The row of each other field's patch at the same place, or the patch's own where there is none."""
    sizes, columns = atlas.patches.sizes, [np.empty((len(tile), 0), int)]
    radius = sizes[layer.size].radius
    for field in sorted({other.field for other in atlas.lattice.layers} - {layer.field}):
        layers = (other for other in atlas.lattice.layers if other.field == field)
        alike = min(layers, key=lambda other: abs(np.log(sizes[other.size].radius / radius)))
        found = nearest_in(alike, layer.points[tile - layer.first], 1, radius + sizes[alike.size].radius)
        columns.append(np.where(found < 0, tile[:, None], found))
    return atlas.lattice.rows[np.hstack(columns)]


def _drivers(atlas: Atlas, tile: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lagged sources of some links, then a row of zeros; and which rows each patch is given."""
    ends_here = atlas.same_place(atlas.lattice.patches[tile], known[TARGET])
    known, ends_here = known[ends_here.any(axis=0)], ends_here[:, ends_here.any(axis=0)]
    series = np.zeros((len(known) + 1, atlas.timeline.steps), np.float32)
    for row, link in zip(series, map(PatchLink.of, known), strict=False):
        source = without_gaps(atlas.timeline.lagged(atlas.series(link.source), link.lag))
        row[:] = source / np.abs(source).max()
    chosen = np.sort(np.where(ends_here, np.arange(len(known)), len(known)), axis=1)
    return series, chosen[:, : ends_here.sum(axis=1).max()]
