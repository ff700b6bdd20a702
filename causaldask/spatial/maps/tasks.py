"""The tasks of a map: clean the indices, then test each band of cells against them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.graph import Keep, Node
from causaldask.execution.reading import Reader
from causaldask.io import Cleaning, Field, Series
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.preparing import join, merge, prepare
from causaldask.spatial.bands import BandReader, cleaned, cleaning_settings, nothing_cleaned, whole_members
from causaldask.spatial.maps.cell_test import CellTest, Indices


@dataclass(frozen=True)
class CleanIndices:
    indices: Indices
    account: str  # a line for each thing that cleaning did


@dataclass(frozen=True)
class Tested:
    """Some cells, and what `CellTest` says of them."""

    cells: np.ndarray
    results: np.ndarray
    cleaning: Cleaning


def build_map(
    reader: BandReader,
    series: Sequence[Series],
    shared_driver: bool,
    test: CellTest,
    anomalies: bool,
) -> list[Node]:
    """The clean indices, then each band's tests. `series` are aligned with the field, the driver first."""
    graph, bands, field, spans = reader.graph, reader.bands, reader.field, whole_members(reader.bands.field)
    readers, names = [Reader(graph, own) for own in series], [name for own in series for name in own.names]
    settings = repr((test, anomalies, cleaning_settings(bands.field)))
    indices = graph.task(
        "indices",
        partial(_clean_indices, test, anomalies, shared_driver, names),
        field,
        *(own.rows(span) for span in spans for own in readers),
        settings=(settings, shared_driver, names),
        keep=Keep(CleanIndices, "indices"),
    )
    tested = []
    for band, raw in reader.each(indices):
        chosen = bands.chosen[band.start : band.stop]
        work = partial(_test_band, test, anomalies, band.start, chosen)
        identity, keep = (settings, band, np.packbits(chosen).tobytes()), Keep(Tested, f"cells/{band.start}")
        tested.append(graph.task("test", work, field, indices, raw, settings=identity, keep=keep))
    graph.stage([indices, *tested])
    return [indices, *tested]


def _clean_indices(
    test: CellTest, anomalies: bool, shared_driver: bool, names: list[str], field: Field, *raws: np.ndarray
) -> CleanIndices:
    """`raws` has each input's values for the first member, then for the next."""
    spans = whole_members(field)
    inputs = len(raws) // len(spans)
    tables = [np.hstack(raws[at : at + inputs]) for at in range(0, len(raws), inputs)]
    rows = join([prepare(field.whole, *own, anomalies) for own in zip(spans, tables, strict=True)], 0)
    age = np.concatenate([np.arange(span.stop) for span in spans])
    # Members that share a driver may share a forced signal too, and then are not separate samples.
    times = age + np.repeat([member.first for member in field.whole.members], field.lengths)
    groups = np.unique(times, return_inverse=True)[1] if shared_driver else np.arange(len(age))
    in_season = np.ones(len(age), bool) if rows.in_season is None else rows.in_season
    indices = Indices(rows.values.T, in_season, age, groups)
    _check(test, indices, names)
    return CleanIndices(indices, "\n".join(rows.cleaning.describe(names)))


def _check(test: CellTest, indices: Indices, names: list[str]) -> None:
    for name, values in zip(names, indices.values, strict=True):
        if not np.fmax.reduce(values) > np.fmin.reduce(values):
            raise InputError(
                f"{name} is constant or missing throughout the time that it shares with the field: "
                "choose another index or region"
            )
    samples, needed = int(test.sampled(indices, test.depth).sum()), test.samples_needed(len(names))
    if samples < needed:
        raise InputError(
            f"the field and {', '.join(names)} share {samples:,} usable steps, but a max_lag of {test.lags} "
            f"needs at least {needed:,}: lower it, or give a longer record"
        )


def _test_band(
    test: CellTest,
    anomalies: bool,
    first: int,
    chosen: np.ndarray,
    field: Field,
    clean: CleanIndices,
    raw: np.ndarray,
) -> Tested:
    results, cleanings = np.full((4, len(chosen)), np.nan), [nothing_cleaned()]
    for columns, values, cleaning in cleaned(raw, chosen, CellCleaner.of(field.whole, anomalies)):
        results[:, columns] = test(values, clean.indices)
        cleanings.append(cleaning)
    return Tested(first + np.arange(len(chosen)), results, merge(*cleanings))
