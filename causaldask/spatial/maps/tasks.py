"""The tasks of a map: clean the indices, test each band of cells against them, and average over regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from causaldask.execution.graph import Keep, Node
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io.field import Field
from causaldask.io.series import Series
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.spatial.bands import BandReader, cleaned, cleaning_settings, nothing_cleaned, whole_members
from causaldask.spatial.maps.cell_test import CellStatistics, CellTest
from causaldask.spatial.maps.index_cleaning import CleanIndices, clean_indices
from causaldask.spatial.maps.options import MapOptions
from causaldask.spatial.maps.precursors import Precursors, RegionSums, find_precursors, region_sums


@dataclass(frozen=True)
class TestedCells:
    cells: np.ndarray
    statistics: CellStatistics
    cleaning: Cleaning


def build_map(
    reader: BandReader, series: Sequence[Series], shared_driver: bool, options: MapOptions
) -> list[Node]:
    """The clean indices and all cells' tests; then, if asked for, the precursor regions and their sums.

    `series` are aligned with the field, the driver first.
    """
    graph, bands, field, spans = reader.graph, reader.bands, reader.field, whole_members(reader.bands.field)
    test = CellTest(options.max_lag, options.direction == "to-field")
    anomalies = options.anomalies is not False
    readers, names = [Reader(graph, own) for own in series], [name for own in series for name in own.names]
    settings = repr((test, anomalies, cleaning_settings(bands.field)))
    indices = graph.task(
        "indices",
        partial(clean_indices, test, options, shared_driver, names),
        field,
        *(own.rows(span) for span in spans for own in readers),
        settings=(settings, shared_driver, names, options.holdout, options.where),
        keep=Keep(CleanIndices, "indices"),
    )
    parts = []
    for band, raw in reader.each(indices):
        chosen = bands.chosen[band.start : band.stop]
        work = partial(_test_band, test, anomalies, band.start, chosen)
        identity, keep = (settings, band, digest(chosen)), Keep(TestedCells, f"cells/{band.start}")
        parts.append(graph.task("test", work, field, indices, raw, settings=identity, keep=keep))
    graph.stage([indices, *parts])
    tested = graph.task("join", partial(_join, test, len(bands.chosen)), *parts, settings=len(bands.chosen))
    return [
        indices,
        tested,
        *(_build_precursors(reader, indices, tested, options) if options.most_regions else []),
    ]


def _build_precursors(reader: BandReader, indices: Node, tested: Node, options: MapOptions) -> list[Node]:
    """A second pass over the field, since no region is known until every cell is tested."""
    graph, grid, anomalies = reader.graph, reader.bands.field.grid, options.anomalies is not False
    regions = graph.task(
        "precursors",
        partial(_find_precursors, options.alpha, options.most_regions),
        reader.field,
        tested,
        settings=digest(options.alpha, options.most_regions, grid.latitude, grid.longitude, grid.weights),
        keep=Keep(Precursors, "precursors"),
    )
    sums = [
        graph.task(
            "average",
            partial(_sum_band, anomalies, slice(*band)),
            reader.field,
            indices,
            regions,
            raw,
            settings=band,
            keep=Keep(RegionSums, f"sums/{band.start}"),
        )
        for band, raw in reader.each(regions)
    ]
    graph.stage([regions, *sums])
    return [regions, graph.task("add", merge, *sums)]


def _test_band(
    test: CellTest,
    anomalies: bool,
    first: int,
    chosen: np.ndarray,
    field: Field,
    clean: CleanIndices,
    raw: np.ndarray,
) -> TestedCells:
    blocks = cleaned(raw, chosen, clean.cleaner(field, anomalies))
    parts = [TestedCells(cells, test(values, clean.indices), cleaning) for cells, values, cleaning in blocks]
    band = _join(test, len(chosen), *parts)
    return TestedCells(first + band.cells, band.statistics, band.cleaning)


def _join(test: CellTest, cells: int, *parts: TestedCells) -> TestedCells:
    """All the cells, of which those in no part are untested."""
    whole = CellStatistics.untested(test.lags, cells)
    for part in parts:
        for spec in fields(whole):
            getattr(whole, spec.name)[..., part.cells] = getattr(part.statistics, spec.name)
    return TestedCells(np.arange(cells), whole, merge(nothing_cleaned(), *(part.cleaning for part in parts)))


def _find_precursors(alpha: float, most: int, field: Field, tested: TestedCells) -> Precursors:
    return find_precursors(field.grid, tested.statistics, alpha, most)


def _sum_band(
    anomalies: bool, band: slice, field: Field, clean: CleanIndices, precursors: Precursors, raw: np.ndarray
) -> RegionSums:
    blocks = cleaned(raw, precursors.of_cell[band] > 0, clean.cleaner(field, anomalies))
    sums = (region_sums(precursors, band.start + cells, values) for cells, values, _ in blocks)
    return sum(sums, RegionSums(*np.zeros((2, len(raw), precursors.count))))
