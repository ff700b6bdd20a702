"""Read and clean the fields into a scratch file, with a row for each cell."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.runs import Run
from causaldask.execution.store import digest
from causaldask.io.field import Field
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.spatial.bands import BandReader, Bands, centred, cleaned, nothing_cleaned
from causaldask.spatial.neighbours import adjacency, unit_vectors
from causaldask.spatial.network.conditioning import FEWEST_SAMPLES
from causaldask.spatial.network.scratch import SeriesFile
from causaldask.spatial.network.sites import FieldCells
from causaldask.spatial.workplace import describe_cells


class LoadedFields(NamedTuple):
    cells: list[FieldCells]
    account: list[str]
    key: str  # of the clean values, if the run has a store


class _LoadedBand(NamedTuple):
    used: np.ndarray
    cleaning: Cleaning
    key: str


def load_fields(run: Run, plans: Sequence[Bands], values: SeriesFile, anomalies: bool) -> LoadedFields:
    graph, first_row, nodes = run.graph(), 0, []
    for number, bands in enumerate(plans):
        (folder := values.path.parent / str(number)).mkdir()
        reader, field = BandReader(graph, bands, folder if bands.regrouped else None), bands.field
        chosen = bands.chosen & (field.weights > 0) & np.isfinite(field.latitude + field.longitude)
        own = [graph.task("touching", partial(adjacency, field.grid))]
        for band, raw in reader.each():
            work = partial(
                _load, values, first_row, band.start, chosen[slice(*band)], anomalies, bool(run.store)
            )
            own.append(graph.task("clean", work, reader.field, raw))
        nodes.append(own)
        first_row += len(chosen)
    results = iter(run.compute(graph, *(node for own in nodes for node in own)))

    cells, account, keys = [], [], []
    for bands, own in zip(plans, nodes, strict=True):
        field, (touching, *parts) = bands.field, (next(results) for _ in own)
        used, area = np.concatenate([part.used for part in parts]), np.zeros(len(bands.chosen))
        if not len(used):
            raise InputError(f"no cell of {field.name} can be used: each is empty, constant or too short")
        area[used] = field.weights[used] / field.weights[used].mean()
        points = np.nan_to_num(unit_vectors(field.longitude, field.latitude))
        cells.append(FieldCells(points, area, touching))
        account += describe_cells(bands, len(used), merge(*(part.cleaning for part in parts)))
        keys += [part.key for part in parts] + [digest(points, area)] * bool(run.store)
    return LoadedFields(cells, account, digest(keys))


def _load(
    values: SeriesFile,
    first_row: int,
    first_cell: int,
    chosen: np.ndarray,
    anomalies: bool,
    keyed: bool,
    field: Field,
    raw: np.ndarray,
) -> _LoadedBand:
    rows, cleaning = np.zeros((len(chosen), len(raw)), np.float32), nothing_cleaned()
    for columns, clean, own in cleaned(raw, chosen, CellCleaner.of(field.whole, anomalies)):
        rows[columns], cleaning = centred(clean).T, cleaning + own
    values.write(first_row + first_cell, rows)
    used = np.flatnonzero(np.count_nonzero(np.abs(rows) > 0, axis=1) >= FEWEST_SAMPLES)
    return _LoadedBand(first_cell + used, cleaning, digest(rows) if keyed else "")
