"""Bring the stretches of a sample into the one array that a fit, or a search for cycles, takes."""

from __future__ import annotations

import numpy as np

from causaldask.io.values.flags import down_columns
from causaldask.preprocessing.anomalies import spikes_pulled_in
from causaldask.preprocessing.cycles import Cycles, find_cycles
from causaldask.preprocessing.members import ensemble_mean
from causaldask.preprocessing.periods import CalendarPeriods
from causaldask.preprocessing.rows import Rows

_SEARCHED_VALUES = 1 << 19  # of further stretches, beyond the longest


def record_of(values: np.ndarray, rows: Rows, separate: bool) -> tuple[int, np.ndarray]:
    """The first position and the values of the longest stretch if `separate`, else of their mean."""
    if len(rows.starts) == 1:
        return int(rows.starts[0]), values
    if separate:
        return max(rows.stretches(values), key=lambda stretch: len(stretch[1]))
    return int(rows.starts.min()), ensemble_mean(values, rows.positions)


def cycles_of(values: np.ndarray, rows: Rows, separate: bool, known: tuple[float, ...] = ()) -> Cycles:
    """Search the record and, as further columns, as many other `separate` stretches as can be afforded."""
    record, width = record_of(values, rows, separate)[1], values.shape[1]
    others = (
        [part for _, part in rows.stretches(values) if not np.may_share_memory(part, record)]
        if separate
        else []
    )
    padded = (
        np.pad(part, ((0, len(record) - len(part)), (0, 0)), constant_values=np.nan)
        for part in others[::-1][: _SEARCHED_VALUES // record.size]
    )
    columns = np.hstack([record, *padded]) if others else record
    with spikes_pulled_in(columns, down_columns(np.fmin, columns), down_columns(np.fmax, columns)):
        cycles = find_cycles(columns, CalendarPeriods.of(rows.series.timing), known)
    shows = cycles.shows.reshape(-1, columns.shape[1] // width, width).sum(1) > 0
    return cycles._replace(shows=shows, free=(~cycles.free).reshape(-1, width).sum(0) == 0)
