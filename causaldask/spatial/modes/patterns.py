"""Patterns that are given: read them, move them to a field's grid, and fit the field with them."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.field import open_field
from causaldask.io.grids import Grid
from causaldask.io.series import Span
from causaldask.output.saving import read_dataset
from causaldask.spatial.modes.options import MOST_MODES
from causaldask.spatial.modes.rotation import ModeSet, standardised
from causaldask.spatial.modes.tasks import Projection
from causaldask.spatial.neighbours import unit_vectors
from causaldask.stats.least_squares import invert

_CORNERS = 4  # a value is interpolated from this many cells


class GivenPatterns(NamedTuple):
    names: list[str]
    grid: Grid
    values: np.ndarray  # (mode, cell), NaN where any pattern has no value


def open_patterns(source: Any, count: int | None) -> GivenPatterns:
    """The first `count` patterns, or all, of a `Modes`, its file, or any array of patterns on a grid."""
    if isinstance(source, str | os.PathLike):
        source = read_dataset(source, check=_pattern_array)
    array = _pattern_array(getattr(source, "dataset", source))
    dim = "mode" if "mode" in array.dims else array.dims[0]
    available = array.sizes[dim]
    if not 2 <= (count or available) <= min(available, MOST_MODES):
        raise InputError(
            f"there are {available:,} patterns along {dim!r}, but modes must be at least 2, and at most "
            f"their number and {MOST_MODES}"
        )
    array = array.isel({dim: slice(count)})
    names = array[dim].values.tolist()
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        names = [f"mode{number + 1}" for number in range(len(names))]
    # With the modes for its steps, the array is a field, whose grid is then read as any other is.
    steps = array.drop_vars([name for name, own in array.coords.items() if dim in own.dims or not own.ndim])
    field = open_field(
        steps.rename({dim: "time"}).assign_coords(time=np.arange(len(names))).rename("patterns")
    )
    values = field.series(slice(None)).read(Span(0, 0, len(names)))
    values[:, ~np.isfinite(values).all(axis=0)] = np.nan
    return GivenPatterns(names, field.grid, values)


def _pattern_array(data: Any) -> xr.DataArray:
    if isinstance(data, xr.Dataset):
        gridded = [own for name, own in data.data_vars.items() if own.ndim > 1 and "bnds" not in str(name)]
        data = data.get("pattern", gridded[0] if len(gridded) == 1 else None)
    if not isinstance(data, xr.DataArray) or data.ndim < 2 or data.dtype.kind not in "iuf":
        raise InputError(
            "patterns must be the result of modes, its .nc or .zarr file, or data with one variable over the "
            "modes and a grid"
        )
    return data


def regridded(given: GivenPatterns, grid: Grid) -> np.ndarray:
    """The patterns on another grid, weighted by inverse squared distance. NaN where they have no value."""
    distance, nearest = _nearest(given.grid, grid)
    values = given.values[:, nearest]
    weights = np.isfinite(values[0]) / (distance**2 + 1e-24)
    weights[np.isnan(values[0, :, 0])] = np.nan
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weights, axis=2) / weights.sum(axis=1)


def check_covered(given: GivenPatterns, grid: Grid, used: np.ndarray) -> None:
    """Refuse a pattern that lies mostly where the field has no values: its series would be another's."""
    distance, nearest = _nearest(grid, given.grid)
    covered = np.isin(nearest[:, 0], used) & np.isfinite(distance[:, 0])
    variance = np.nan_to_num(given.values**2 * given.grid.weights)
    for name, inside, whole in zip(given.names, variance @ covered, variance.sum(axis=1), strict=True):
        if not 2 * inside > whole:
            raise InputError(
                f"only {inside / (whole or 1):.0%} of the pattern {name} lies where the field has values: "
                "give patterns of the same region, as modes --region makes them"
            )


def fit_patterns(projection: Projection, weights: np.ndarray, sampled: np.ndarray) -> ModeSet:
    """At each step, the amounts of the patterns that fit the field best, by area-weighted least squares."""
    inverse = invert(projection.loadings.T @ projection.loadings)
    if not inverse.diagonal().all():
        raise InputError("on this field's cells, one of the patterns is a sum of the others: leave it out")
    series = projection.series @ inverse
    held = (series * projection.series)[sampled].sum() / projection.squares
    return standardised(projection, projection.loadings, series, held, weights, sampled)


def _nearest(grid: Grid, other: Grid) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of `other`, the chords to the nearest cells of `grid`, and those cells.

    The chords are infinite for a cell that lies outside `grid`.
    """
    from scipy.spatial import KDTree

    # Cells without a place are put far from the sphere, and from each other's.
    own, theirs = (
        np.nan_to_num(unit_vectors(one.longitude, one.latitude), nan=far)
        for one, far in ((grid, 9), (other, -9))
    )
    tree, ranks = KDTree(own), np.minimum(np.arange(1, _CORNERS + 2), len(own)).tolist()
    distance, nearest = tree.query(theirs, ranks[:-1])
    spacing = tree.query(own[nearest[:, 0]], ranks[-1:])[0]
    return np.where(
        distance[:, :1] <= 0.75 * np.maximum(spacing, np.median(spacing)), distance, np.inf
    ), nearest
