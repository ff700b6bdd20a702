"""Find the time axis of labelled arrays, and read it."""

from __future__ import annotations

import re

import numpy as np

from causaldask.errors import InputError
from causaldask.io.formats.stored import Dataset, Stored
from causaldask.io.source import BLOCK_VALUES
from causaldask.io.time.calendars import DAY
from causaldask.io.time.numbers import NumberReader, has_epoch
from causaldask.io.time.stamps import Stamps, join

_TIME_NAME = re.compile(r"(valid_?)?(t|times?|dates?|datetime|years?|timestamp)(_?(\d+|counter|step))?", re.I)


def time_axes(dataset: Dataset, chosen: str | None) -> dict[str, Stored | None]:
    """Each time dimension and the variable that stamps it, the likeliest first. "" is a scalar time."""
    variables = dataset.variables
    sizes = {dim: size for v in variables.values() for dim, size in zip(v.dims, v.shape, strict=True)}
    if chosen in variables and len(variables[chosen].dims) <= 1:
        return {"".join(variables[chosen].dims): variables[chosen]}
    if chosen in sizes:
        return {str(chosen): None}
    axes: dict[str, Stored | None] = {}
    for dim in sorted(sizes, key=lambda dim: (-sizes[dim], dim)):
        own = variables.get(dim) if dim in variables and variables[dim].dims == (dim,) else None
        others = [v for v in variables.values() if v.dims == (dim,) and _TIME_NAME.fullmatch(v.name)]
        dated = [v for v in [*filter(None, [own]), *others] if _holds_dates(dataset, v)]
        marked = own and (own.attrs.get("axis") == "T" or own.attrs.get("standard_name") == "time")
        if dated or marked or _TIME_NAME.fullmatch(dim):
            axes[dim] = dated[0] if dated else own
    scalars = [v for v in variables.values() if not v.dims and _TIME_NAME.fullmatch(v.name)]
    return {"": scalars[0]} if not axes and scalars and _holds_dates(dataset, scalars[0]) else axes


def _holds_dates(dataset: Dataset, variable: Stored) -> bool:
    if variable.dtype.kind == "O" and variable.size:
        return hasattr(dataset.values(variable.name).flat[0], "year")
    return variable.dtype.kind == "M" or has_epoch(variable.attrs)


def read_axis(dataset: Dataset, axis: Stored | None, rows: int) -> Stamps:
    if not rows:
        raise InputError(f"'{dataset.origin}' has no rows: its time axis is empty")
    if axis is None:
        return Stamps.row_order(rows)
    reader = NumberReader(axis.name, axis.attrs)
    try:
        if not axis.dims:
            return _decode(dataset.values(axis.name).reshape(1), reader)
        chunk = axis.chunks[0] if axis.chunks else 1
        size = chunk * max(BLOCK_VALUES // chunk, 1)
        blocks = (dataset.values(axis.name, slice(at, min(at + size, rows))) for at in range(0, rows, size))
        stamps = join(_decode(block, reader) for block in blocks)
        return _from_bounds(dataset, axis, reader, stamps) or stamps
    except InputError as error:
        raise InputError(f"'{dataset.origin}': {error}") from None


def _decode(values: np.ndarray, reader: NumberReader) -> Stamps:
    if values.dtype.kind in "UT" or isinstance(values[0], str):
        import pyarrow as pa

        from causaldask.io.tables.dates import DateReader

        return DateReader(None)(pa.array(values.tolist()))
    if hasattr(values[0], "to_timestamp"):
        values = np.array([period.to_timestamp() for period in values])
    return reader(values)


def _from_bounds(dataset: Dataset, axis: Stored, reader: NumberReader, stamps: Stamps) -> Stamps | None:
    """Models often stamp a mean at the end of its period. The middle of its bounds names the right one."""
    names = (axis.attrs.get("bounds"), f"{axis.name}_bnds", f"{axis.name}_bounds")
    bounds = next((dataset.variables[name] for name in names if name in dataset.variables), None)
    if not bounds or bounds.shape != (axis.size, 2) or stamps.unit != "date" or 0 < abs(stamps.pace) < DAY:
        return None
    values = dataset.values(bounds.name)
    if values.dtype.kind == "f" and not (np.abs(values) < 1e18).all():
        return None
    low, high = (_decode(np.ascontiguousarray(column), reader).ticks for column in values.T)
    sound = ((low <= stamps.ticks) & (stamps.ticks <= high)).all() and DAY <= np.median(
        high - low
    ) <= 366 * DAY
    apart = len(low) < 2 or np.median(high - low) < 1.2 * np.median(np.abs(np.diff(stamps.ticks)))
    return Stamps.of(low + (high - low) // 2, "date", stamps.calendar) if sound and apart else None
