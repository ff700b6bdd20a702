"""Open any input as a series."""

from __future__ import annotations

from typing import Any

from causaldask.io.assembly import assemble
from causaldask.io.cf.horizontal import GridReader
from causaldask.io.converting import with_conversions
from causaldask.io.formats.table import as_xarray
from causaldask.io.inputs import Contents, open_inputs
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
    suspects = {name for own in taken if own.variable.may_need_converting for name in own.names}
    suspects -= {
        name
        for own in taken
        for name in own.names
        if {name, own.variable.name} & {*(options.as_stored or ())}
    }
    labelled, conversions = with_conversions(list(parts_of(taken)), suspects, options, notes)
    parts = [*map(as_xarray, contents.tables), *labelled]
    order = {origin: place for place, origin in enumerate(contents.origins)}
    parts.sort(key=lambda part: order.get(part.origin, len(order)))
    return assemble(parts, options, tuple(dict.fromkeys(contents.paths)), notes, conversions)
