"""Precursor regions (Kretschmer et al. 2017): connected cells that are linked with one sign."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.io.grids import Grid
from causaldask.spatial.maps.cell_test import CellStatistics
from causaldask.spatial.neighbours import adjacency, degrees_of, unit_vectors


@dataclass(frozen=True, eq=False)
class Precursors:
    """`of_cell` numbers each cell's region from 1, the most important first, and is 0 elsewhere."""

    of_cell: np.ndarray
    weights: np.ndarray  # each cell's share of its region's area

    @property
    def count(self) -> int:
        return int(self.of_cell.max())


@dataclass(frozen=True, eq=False)
class RegionSums:
    """By (time, region): weighted sums over some cells, and the weights of those that have a value."""

    values: np.ndarray
    weights: np.ndarray

    def __add__(self, other: RegionSums) -> RegionSums:
        return RegionSums(self.values + other.values, self.weights + other.weights)

    @property
    def means(self) -> np.ndarray:
        """A step that lacks over half of a region's area is a gap."""
        return self.values / np.where(self.weights >= 0.5, self.weights, np.nan)


def find_precursors(grid: Grid, statistics: CellStatistics, alpha: float, most: int) -> Precursors:
    """Regions are ranked by their area times their mean squared strength.

    A share `alpha` of the linked cells may be false, and those mostly lie alone. So a lone cell counts only
    if it would pass Bonferroni's bound.
    """
    from scipy.sparse.csgraph import connected_components

    strength, linked = statistics.at_strongest(statistics.strength), statistics.q_value <= alpha
    touching, component = adjacency(grid), np.zeros(len(linked), np.int64)
    for cells in (np.flatnonzero(linked & (strength > 0)), np.flatnonzero(linked & (strength < 0))):
        component[cells] = component.max() + 1 + connected_components(touching[cells][:, cells])[1]
    is_sure = statistics.p_value <= alpha / np.isfinite(statistics.p_value).sum()
    counts = (np.bincount(component)[component] > 1) | is_sure
    importance = np.bincount(component, np.where(linked & counts, grid.weights * strength**2, 0))
    ranked = np.argsort(-importance, kind="stable")[: min(most, np.count_nonzero(importance))]
    number = np.zeros(len(importance), np.int32)
    number[ranked] = 1 + np.arange(len(ranked))
    of_cell = number[component]
    areas = np.bincount(of_cell, grid.weights)[of_cell]
    return Precursors(of_cell, grid.weights / np.where(of_cell > 0, areas, np.inf))


def region_sums(precursors: Precursors, cells: np.ndarray, values: np.ndarray) -> RegionSums:
    """From the clean values, by (time, cell), of some cells that lie in regions."""
    is_in = precursors.of_cell[cells, None] == 1 + np.arange(precursors.count)
    weights = precursors.weights[cells, None] * is_in
    return RegionSums(np.nan_to_num(values) @ weights, np.isfinite(values) @ weights)


def describe_precursors(
    grid: Grid, precursors: Precursors, statistics: CellStatistics
) -> dict[str, np.ndarray]:
    """By region: its cell nearest to its centre, its size, and its mean strength at its commonest lag."""
    points, rows, lags = unit_vectors(grid.longitude, grid.latitude), [], statistics.strongest_lag
    for number in range(1, precursors.count + 1):
        cells = np.flatnonzero(precursors.of_cell == number)
        weights, own = precursors.weights[cells], np.nan_to_num(points[cells])
        east, north = degrees_of(own[np.argmax(own @ (weights @ own))])
        lag = np.bincount(lags[cells], weights).argmax()
        rows.append((north, east, len(cells), lag, weights @ np.nan_to_num(statistics.strength[lag, cells])))
    table = np.array(rows, float).reshape(-1, 5)
    columns = dict(zip(("lat", "lon", "cells", "lag", "strength"), table.T, strict=True))
    return columns | {name: columns[name].astype(int) for name in ("cells", "lag")}
