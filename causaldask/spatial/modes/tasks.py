"""The tasks that find a field's leading EOFs, in two passes over its bands.

The first takes a truncated SVD of each band and merges them in a tree (Iwen and Ong 2016), which gives a
few dozen time series that span the leading modes. The second projects the field on those series.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.execution.graph import FAN_IN, Keep, Node
from causaldask.io import Cleaning, Field
from causaldask.preprocessing.fitting import harmonics, powers
from causaldask.preprocessing.preparing import merge
from causaldask.spatial.bands import (
    Band,
    BandReader,
    centred,
    cleaned,
    cleaning_settings,
    nothing_cleaned,
    whole_members,
)


@dataclass(frozen=True)
class Sketch:
    """Orthogonal time series, scaled by their singular values."""

    series: np.ndarray


@dataclass(frozen=True)
class Projection:
    """Some cells on the sketch, and sums over those cells that add up across bands."""

    cells: np.ndarray
    loadings: np.ndarray  # (cell, component), of the area-weighted values
    series: np.ndarray  # (time, component): the weighted values times the loadings
    area: np.ndarray  # that has values, at each time
    squares: float  # of the weighted values, in season
    cleaning: Cleaning


@dataclass(frozen=True)
class _Job:
    rank: int
    anomalies: bool
    seed: int


def build_projection(reader: BandReader, modes: int, anomalies: bool, seed: int) -> Node:
    graph, bands, field, job = reader.graph, reader.bands, reader.field, _Job(3 * modes + 30, anomalies, seed)
    weights, shared = bands.field.weights * bands.chosen, repr((job, cleaning_settings(bands.field)))

    def task(title: str, kind: type, band: Band, *inputs: Node) -> Node:
        own = weights[band.start : band.stop]
        work = partial(_sketch, job, own) if kind is Sketch else partial(_project, job, own, band.start)
        settings = graph.store and (shared, band, own.tobytes())
        return graph.task(
            title, work, field, *inputs, settings=settings, keep=Keep(kind, f"{title}/{band.start}")
        )

    sketches = [task("sketch", Sketch, band, raw) for band, raw in reader.each()]
    while len(sketches) > 1:
        groups = [sketches[at : at + FAN_IN] for at in range(0, len(sketches), FAN_IN)]
        sketches = [graph.task("merge", partial(_merge, job), *group, settings=job) for group in groups]
    second = reader.each(*sketches)
    parts = [task("project", Projection, band, raw, *sketches) for band, raw in second]
    (whole,) = graph.reduce("join", _join, parts)
    graph.stage([whole])
    return whole


def in_season(field: Field) -> np.ndarray:
    seasons = [field.whole.in_season(span) for span in whole_members(field)]
    chosen = [season for season in seasons if season is not None]
    return np.concatenate(chosen) if chosen else np.ones(sum(field.lengths), bool)


def _weighted(job: _Job, weights: np.ndarray, field: Field, raw: np.ndarray) -> tuple[np.ndarray, Projection]:
    """A band's centred values times the root of their area, with zero in gaps, and all but its projection."""
    season, blocks, kept, cleanings = in_season(field), [np.empty((len(raw), 0))], [np.empty(0, int)], []
    area = np.zeros(len(raw))
    for columns, values, cleaning in cleaned(field, raw, weights > 0, job.anomalies):
        absent = np.isnan(values)
        if job.anomalies:
            _flatten(field, values)
        values = centred(values, slice(None) if season.all() else season)
        values *= np.sqrt(weights[columns])
        values[absent] = 0
        blocks.append(values)
        area += ~absent @ weights[columns] if absent.any() else weights[columns].sum()
        kept.append(columns)
        cleanings.append(cleaning)
    values, empty = np.hstack(blocks), np.empty(0)
    squares = float(np.einsum("ij,ij->i", values, values)[season].sum())
    return values, Projection(
        np.concatenate(kept), empty, empty, area, squares, merge(nothing_cleaned(), *cleanings)
    )


def _flatten(field: Field, values: np.ndarray) -> None:
    """Take a line and two annual harmonics out of every cell: too faint to find there, they add up."""
    year = field.whole.timing.steps_per_year
    for own in np.split(values, np.cumsum(field.lengths)[:-1]):
        rows = np.arange(len(own))
        terms = [powers(rows, len(own), 1)]
        if 4 < year <= len(own) / 2:
            terms.append(harmonics(rows, year, 2))
        basis = np.linalg.qr(np.hstack(terms))[0]
        known = centred(own)
        known[np.isnan(known)] = 0
        own -= basis @ (basis.T @ known)


def _leading(job: _Job, values: np.ndarray) -> Sketch:
    from sklearn.utils.extmath import randomized_svd

    if not values.size:
        return Sketch(np.empty((len(values), 0)))
    rank = min(job.rank, *values.shape)
    # Single precision finds the span well enough, and the second pass measures within it exactly.
    series, sizes, _ = randomized_svd(
        values.astype(np.float32), rank, n_iter=3, random_state=job.seed % 2**32
    )
    return Sketch(np.multiply(series, sizes, dtype=float))


def _sketch(job: _Job, weights: np.ndarray, field: Field, raw: np.ndarray) -> Sketch:
    return _leading(job, _weighted(job, weights, field, raw)[0][in_season(field)])


def _merge(job: _Job, *sketches: Sketch) -> Sketch:
    return _leading(job, np.hstack([sketch.series for sketch in sketches]))


def _project(
    job: _Job, weights: np.ndarray, first: int, field: Field, raw: np.ndarray, sketch: Sketch
) -> Projection:
    values, part = _weighted(job, weights, field, raw)
    basis = np.zeros((len(values), sketch.series.shape[1]))
    basis[in_season(field)] = np.linalg.qr(sketch.series)[0]
    loadings = values.T @ basis
    return Projection(first + part.cells, loadings, values @ loadings, part.area, part.squares, part.cleaning)


def _join(*parts: Projection) -> Projection:
    return Projection(
        np.concatenate([part.cells for part in parts]),
        np.concatenate([part.loadings for part in parts]),
        merge(*(part.series for part in parts)),
        merge(*(part.area for part in parts)),
        merge(*(part.squares for part in parts)),
        merge(*(part.cleaning for part in parts)),
    )
