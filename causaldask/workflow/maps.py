"""The tasks of a map: clean the indices, then test each band of cells against them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.errors import InputError
from causaldask.series import Cleaning, Field, Series
from causaldask.statistics.cells import CellTest, Indices
from causaldask.workflow.graph import Keep, Node
from causaldask.workflow.maps_reading import BandReader, cleaned, nothing_cleaned, whole_members
from causaldask.workflow.preparing import join, merge, prepare
from causaldask.workflow.reading import Reader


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
    readers = [Reader(graph, own) for own in series]
    settings = repr((test, anomalies, cleaning_settings(bands.field)))
    indices = graph.task(
        "indices",
        partial(_clean_indices, test, anomalies, shared_driver),
        field,
        *(node for own in readers for node in (own.series_node, *map(own.rows, spans))),
        settings=(settings, shared_driver, [own.names for own in series]),
        keep=Keep(CleanIndices, "indices"),
    )
    graph.stage([indices])
    tested = []
    for band, raw in reader.each(indices):
        chosen = bands.chosen[band.start : band.stop]
        work = partial(_test_band, test, anomalies, band.start, chosen)
        identity, keep = (settings, band, np.packbits(chosen).tobytes()), Keep(Tested, f"cells/{band.start}")
        tested.append(graph.task("test", work, field, indices, raw, settings=identity, keep=keep))
    graph.stage(tested)
    return [indices, *tested]


def cleaning_settings(field: Field) -> object:
    """All that shapes the clean values, beyond the raw ones."""
    whole = field.whole
    return [(whole.clock(span), span.stop) for span in whole_members(field)], whole.season, whole.missing


def _clean_indices(
    test: CellTest, anomalies: bool, shared_driver: bool, field: Field, *inputs: Series | np.ndarray
) -> CleanIndices:
    """`inputs` holds each series, followed by the raw values of its members."""
    spans, columns, names, account = whole_members(field), [], list[str](), []
    for at in range(0, len(inputs), len(spans) + 1):
        series, *raws = inputs[at : at + len(spans) + 1]
        assert isinstance(series, Series)
        rows = join(
            [prepare(series, s, np.array(raw), anomalies) for s, raw in zip(spans, raws, strict=True)], 0
        )
        columns.append(rows.values)
        names += series.names
        account += rows.cleaning.describe(series.names)
    values = np.hstack(columns).T
    age = np.concatenate([np.arange(span.stop) for span in spans])
    # Members that share a driver may share a forced signal too, and then are not separate samples.
    times = age + np.repeat([member.first for member in field.whole.members], field.lengths)
    groups = np.unique(times, return_inverse=True)[1] if shared_driver else np.arange(len(age))
    in_season = np.ones(len(age), bool) if rows.in_season is None else rows.in_season
    indices = Indices(values, in_season, age, groups)
    _check(test, indices, names)
    return CleanIndices(indices, "\n".join(account))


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
    for columns, rows in cleaned(field, raw, chosen, anomalies):
        results[:, columns] = test(rows.values, clean.indices)
        cleanings.append(rows.cleaning)
    return Tested(first + np.arange(len(chosen)), results, merge(*cleanings))
