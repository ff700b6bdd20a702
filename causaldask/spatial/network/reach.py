"""How far a field's local influence reaches: its smoothness, plus how far anomalies go in a step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.spatial.neighbours import separation
from causaldask.spatial.network.atlas import Atlas
from causaldask.spatial.network.scratch import without_gaps
from causaldask.spatial.network.sites import Level

SAMPLED_CELLS = 64
_NEAREST, _FURTHER = 160, 96  # cells compared with each: all of the nearest, and ever sparser ones beyond
_LEAST_REACH = 1.5  # spacings: cells that touch are neighbours


@dataclass(frozen=True)
class Surroundings:
    """A row for each sampled cell, and a column for each cell around it."""

    distance: np.ndarray
    correlation: (
        np.ndarray
    )  # of the changes from step to step, which leave out slow swings of the whole field
    upstream: np.ndarray  # the distance to the cell that best predicts it, or zero if none does


def sample_cells(cells: Level) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(cells.sites))[:SAMPLED_CELLS]


def survey(field: int, sample: np.ndarray, atlas: Atlas) -> Surroundings:
    cells, steps = atlas.patches.sites.levels[field][0], np.flatnonzero(atlas.timeline.effects)
    count = len(cells.sites)
    further = np.geomspace(_NEAREST, max(count // 8, _NEAREST), _FURTHER).astype(int)
    ranks = np.unique(np.r_[:_NEAREST, further].clip(max=count - 1))
    rows = []
    for cell in sample:
        distance = -(cells.points @ cells.points[cell])
        distance[cell] = -np.inf
        near = np.argpartition(distance, ranks[-1])[: ranks[-1] + 1]
        near = near[np.argsort(distance[near], kind="stable")[ranks]]
        values = without_gaps(atlas.values.read(cells.sites[near]))
        now, before = values[:, steps], values[:, steps - 1]
        distance, lagged = separation(cells.points[near], cells.points[cell]), _correlations(before, now[0])
        upstream = distance[lagged.argmax()] * (lagged.max() * np.sqrt(len(steps)) > 5)
        rows.append((distance, _correlations(now - before, now[0] - before[0]), upstream))
    return Surroundings(*map(np.array, zip(*rows, strict=True)))


def local_reach(spacing: float, *parts: Surroundings) -> float:
    """The distance at which the correlation of neighbouring cells has halved, plus that of the transport."""
    distance = np.concatenate([part.distance[:, 1:].ravel() for part in parts])
    correlation = np.concatenate([part.correlation[:, 1:].ravel() for part in parts])
    ring = np.maximum(np.round(distance / spacing), 1)
    rings = np.unique(ring)
    profile = np.array([np.median(correlation[ring == own]) for own in rings])
    smoothness = 0.0
    if len(rings) and profile[0] > 0.1:
        smoothness = np.interp(-profile[0] / 2, -np.minimum.accumulate(profile), rings * spacing)
    # The upper quartile, since the best predictor of a few cells is a teleconnection. Half as much again
    # covers the fastest winds.
    transport = 1.5 * np.quantile(np.concatenate([part.upstream for part in parts]), 0.75)
    return float(max(smoothness, _LEAST_REACH * spacing) + transport)


def _correlations(series: np.ndarray, one: np.ndarray) -> np.ndarray:
    series, one = series.astype(float), one.astype(float)
    return series @ one / np.maximum(np.sqrt(np.einsum("ij,ij->i", series, series) * (one @ one)), 1e-300)
