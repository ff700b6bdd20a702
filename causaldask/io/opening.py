"""Open any input as a series."""

from __future__ import annotations

from typing import Any

from causaldask.io.assembly import assemble
from causaldask.io.cf.horizontal import GridReader
from causaldask.io.inputs import Contents, open_inputs
from causaldask.io.judging import with_conversions, without_totals
from causaldask.io.labelled import parts_of, take_columns
from causaldask.io.series import Series
from causaldask.options.inputs import InputOptions


def open_series(data: Any, options: InputOptions | None = None) -> Series:
    """Read the description and time axis of any input, but not its values."""
    if isinstance(data, Series):
        return data
    options = options or InputOptions()
    return series_of(open_inputs(data, options), options)


def series_of(contents: Contents, options: InputOptions) -> Series:
    notes = list(contents.notes)
    taken = list(take_columns(contents.variables, GridReader(contents.area_files), options, notes))
    asked = options.variables or options.region
    unasked = {name for own in taken for name in own.names if not (asked or own.variable.is_converted)}
    labelled = without_totals(list(parts_of(taken, options)), unasked, options, notes)
    parts = with_conversions([*contents.tables, *labelled], options, notes)
    order = {origin: place for place, origin in enumerate(contents.origins)}
    parts.sort(key=lambda part: order.get(part.origin, len(order)))
    return assemble(parts, options, tuple(dict.fromkeys(contents.paths)), notes)
