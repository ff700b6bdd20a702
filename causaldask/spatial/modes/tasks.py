"""The tasks that find a field's leading EOFs, in two passes over its bands.

The first takes a truncated SVD of each band and merges them in a tree (Iwen and Ong 2016), which gives a
few dozen time series that span the leading modes. The second projects the field on those series.
Patterns that are given need only one pass.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from causaldask.execution.graph import FAN_IN, Keep, Node
from causaldask.execution.store import digest
from causaldask.io.field import Field
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.spatial.bands import (
    Band,
    BandReader,
    centred,
    cleaned,
    cleaning_settings,
    nothing_cleaned,
)


@dataclass(frozen=True)
class Sketch:
    """Orthogonal time series, scaled by their singular values."""

    series: np.ndarray


@dataclass(frozen=True)
class Projection:
    """Some cells on the sketch or on given patterns, and sums over those cells that add up across bands."""

    cells: np.ndarray
    loadings: np.ndarray  # (cell, component), of the area-weighted values
    series: np.ndarray  # (time, component): the weighted values times the loadings
    area: np.ndarray  # that has values, at each time
    squares: float  # of the weighted values, over the sampled steps
    cleaning: Cleaning


class Weighting(NamedTuple):
    """How a band's raw values become the weighted anomalies that are decomposed."""

    anomalies: bool
    sampled: np.ndarray  # the steps that the patterns come from


def project_on_eofs(reader: BandReader, weighting: Weighting, modes: int, seed: int) -> Node:
    graph, leading = reader.graph, partial(_leading, 3 * modes + 30, seed)
    weights = reader.bands.field.weights * reader.bands.chosen
    sketches = [
        _band_task(
            reader,
            weighting,
            weights,
            band,
            "sketch",
            Sketch,
            partial(_sketch, leading, weighting),
            raw,
            identity=(modes, seed),
        )
        for band, raw in reader.each()
    ]
    while len(sketches) > 1:
        groups = [sketches[at : at + FAN_IN] for at in range(0, len(sketches), FAN_IN)]
        sketches = [
            graph.task("merge", partial(_merge, leading), *own, settings=(modes, seed)) for own in groups
        ]
    work = partial(_project_on_sketch, weighting)
    parts = [
        _band_task(reader, weighting, weights, band, "project", Projection, work, raw, *sketches)
        for band, raw in reader.each(*sketches)
    ]
    return graph.reduce("join", _join, parts)[0]


def project_on_patterns(reader: BandReader, weighting: Weighting, patterns: np.ndarray) -> Node:
    """`patterns` is (mode, cell), with NaN at the cells to leave out."""
    weights, parts = reader.bands.field.weights * reader.bands.chosen * np.isfinite(patterns[0]), []
    for band, raw in reader.each():
        own = (patterns[:, slice(*band)] * np.sqrt(weights[slice(*band)])).T
        work = partial(_project_on_patterns, band.start, own)
        parts.append(
            _band_task(reader, weighting, weights, band, "project", Projection, work, raw, identity=(own,))
        )
    return reader.graph.reduce("join", _join, parts)[0]


def _band_task(
    reader: BandReader,
    weighting: Weighting,
    weights: np.ndarray,
    band: Band,
    title: str,
    kind: type,
    work: Callable[..., object],
    *inputs: Node,
    identity: tuple[object, ...] = (),
) -> Node:
    """`work` gets the band's weighted values, their record, and the `inputs` after the raw values."""
    graph, own = reader.graph, weights[slice(*band)]
    settings = graph.store and digest(*identity, *weighting, cleaning_settings(reader.bands.field), band, own)
    work = partial(_with_weighted, work, weighting, band.start, own)
    return graph.task(
        title, work, reader.field, *inputs, settings=settings, keep=Keep(kind, f"{title}/{band.start}")
    )


def _with_weighted(
    work: Callable[..., object],
    weighting: Weighting,
    first_cell: int,
    weights: np.ndarray,
    field: Field,
    raw: np.ndarray,
    *others: object,
) -> object:
    """Weighted values are centred, times the root of their area, and zero in gaps."""
    sampled, blocks, kept = weighting.sampled, [np.empty((len(raw), 0))], [np.empty(0, int)]
    area, cleaning = np.zeros(len(raw)), nothing_cleaned()
    for columns, values, own in cleaned(raw, weights > 0, CellCleaner.of(field.whole, weighting.anomalies)):
        values = centred(values, slice(None) if sampled.all() else sampled)
        absent = np.isnan(values)
        values *= np.sqrt(weights[columns])
        values[absent] = 0
        blocks.append(values)
        area += ~absent @ weights[columns] if absent.any() else weights[columns].sum()
        kept.append(first_cell + columns)
        cleaning += own
    values, empty = np.hstack(blocks), np.empty(0)
    squares = float(np.einsum("ij,ij->i", values, values)[sampled].sum())
    return work(values, Projection(np.concatenate(kept), empty, empty, area, squares, cleaning), *others)


def _leading(rank: int, seed: int, values: np.ndarray) -> Sketch:
    from sklearn.utils.extmath import randomized_svd

    if not values.size:
        return Sketch(np.empty((len(values), 0)))
    # Single precision finds the span well enough, and the second pass measures within it exactly.
    series, sizes, _ = randomized_svd(
        values.astype(np.float32), min(rank, *values.shape), n_iter=3, random_state=seed % 2**32
    )
    return Sketch(np.multiply(series, sizes, dtype=float))


def _sketch(
    leading: Callable[..., Sketch], weighting: Weighting, values: np.ndarray, _: Projection
) -> Sketch:
    return leading(values[weighting.sampled])


def _merge(leading: Callable[..., Sketch], *sketches: Sketch) -> Sketch:
    return leading(np.hstack([sketch.series for sketch in sketches]))


def _project_on_sketch(
    weighting: Weighting, values: np.ndarray, part: Projection, sketch: Sketch
) -> Projection:
    basis = np.zeros((len(values), sketch.series.shape[1]))
    basis[weighting.sampled] = np.linalg.qr(sketch.series)[0]
    loadings = values.T @ basis
    return replace(part, loadings=loadings, series=values @ loadings)


def _project_on_patterns(
    first_cell: int, patterns: np.ndarray, values: np.ndarray, part: Projection
) -> Projection:
    loadings = patterns[part.cells - first_cell]
    return replace(part, loadings=loadings, series=values @ loadings)


def _join(*parts: Projection) -> Projection:
    return Projection(
        np.concatenate([part.cells for part in parts]),
        np.concatenate([part.loadings for part in parts]),
        merge(*(part.series for part in parts)),
        merge(*(part.area for part in parts)),
        merge(*(part.squares for part in parts)),
        merge(*(part.cleaning for part in parts)),
    )
