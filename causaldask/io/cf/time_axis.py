"""Find a Dataset's time axis, and read it a block at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.cf.roles import Roles, reference
from causaldask.io.source import BLOCK_VALUES
from causaldask.io.stored.opened import OpenedDataset, Storage
from causaldask.io.time import calendars
from causaldask.io.time.calendars import DAY
from causaldask.io.time.numbers import NumberReader, has_epoch, ticks_in
from causaldask.io.time.stamps import Stamps, join
from causaldask.options.inputs import ReadOptions

_TIME_NAME = re.compile(r"(valid_?)?(t|times?|dates?|datetime|years?|timestamp)(_?(\d+|counter|step))?", re.I)


def time_axes(opened: OpenedDataset, roles: Roles, chosen: str | None) -> dict[str, str | None]:
    """Each time dimension and the variable that stamps it, the likeliest first. "" is a scalar time."""
    variables, sizes = opened.dataset.variables, {str(d): n for d, n in opened.dataset.sizes.items()}
    if chosen in variables and variables[chosen].ndim <= 1:
        return {"".join(map(str, variables[chosen].dims)): chosen}
    if chosen in sizes:
        return {str(chosen): None}
    true_times = roles.standard_names.get("time", [])
    named = [str(name) for name in variables if _TIME_NAME.fullmatch(str(name))]

    def stamping(*dims: str) -> str | None:
        candidates = (name for name in (*true_times, *dims, *named) if name in variables)
        return next(
            (n for n in candidates if variables[n].dims == dims and _holds_dates(opened, n, named)), None
        )

    axes: dict[str, str | None] = {}
    for dim in sorted(sizes, key=lambda dim: (_is_lead(opened, dim), -sizes[dim], dim)):
        own = dim if dim in variables and variables[dim].dims == (dim,) else None
        if (dated := stamping(dim)) or own in roles.times or _TIME_NAME.fullmatch(dim):
            axes[dim] = dated or own
    return {"": scalar} if not axes and (scalar := stamping()) else axes


def _is_lead(opened: OpenedDataset, dim: str) -> bool:
    variable = opened.dataset.variables.get(dim)
    return variable is not None and variable.attrs.get("standard_name") == "forecast_period"


def _holds_dates(opened: OpenedDataset, name: str, named: list[str]) -> bool:
    variable = opened.dataset.variables[name]
    if variable.dtype.kind in "OSUT" and variable.size:
        first: Any = opened.values(name, **dict.fromkeys(map(str, variable.dims), slice(1))).flat[0]
        return hasattr(first, "year") or (name in named and bool(re.search(r"\d{4}", str(first))))
    return variable.dtype.kind == "M" or has_epoch(variable.attrs)


@dataclass(frozen=True)
class TimeAxis:
    opened: OpenedDataset
    dim: str  # "" in a file of one step
    name: str | None  # of the variable with the stamps
    options: ReadOptions

    def read(self, roles: Roles, picks: Mapping[str, int], notes: list[str]) -> Stamps:
        """The time that each row is about. `picks` are the indices taken along other dimensions."""
        rows = self.opened.dataset.sizes.get(self.dim, 1)
        if not rows:
            raise InputError(f"'{self.opened.origin}' has no rows: its time axis is empty")
        if self.name is None:
            return Stamps.row_order(rows)
        try:
            stamps = self._in_blocks(self._block_reader(self.name), rows)
            if stamps.unit == "date":
                stamps = self._after_lead(stamps, roles, picks, notes)
                stamps = self._without_bounds(stamps, notes)
            return stamps
        except InputError as error:
            raise InputError(f"'{self.opened.origin}': {error}") from None

    @property
    def _bounds(self) -> str | None:
        variables = self.opened.dataset.variables
        own = variables[self.name]
        names = (*reference(own, "bounds"), f"{self.name}_bnds", f"{self.name}_bounds")
        return next((n for n in names if n in variables and variables[n].shape == (*own.shape, 2)), None)

    def _in_blocks(self, read: Callable[[dict[str, slice]], Stamps], rows: int) -> Stamps:
        chunk = self.opened.dataset.variables[self.name].encoding.get("preferred_chunks", {}).get(self.dim, 1)
        size = chunk * max(BLOCK_VALUES // chunk, 1)
        return join(
            read({self.dim: slice(at, at + size)} if rows > size else {}) for at in range(0, rows, size)
        )

    def _block_reader(self, name: str) -> Callable[[dict[str, slice]], Stamps]:
        numbers, bounds = NumberReader(name, self.opened.dataset.variables[name].attrs), self._bounds

        def read(index: dict[str, slice]) -> Stamps:
            stamps = self._decode(self.opened.values(name, **index).reshape(-1), numbers)
            if bounds and stamps.unit == "date":
                with suppress(InputError):  # bounds that were never filled in
                    ends = self.opened.values(bounds, **index).reshape(-1, 2).T
                    return _middles(stamps, *np.sort([self._decode(e, numbers).ticks for e in ends], axis=0))
            return stamps

        return read

    def _decode(self, values: np.ndarray, numbers: NumberReader) -> Stamps:
        if values.dtype.kind in "UT" or isinstance(values[0], str):
            import pyarrow as pa

            from causaldask.io.tables.dates import DateReader

            return DateReader(self.options.date_order, self.options.time_format)(pa.array(values.tolist()))
        if hasattr(values[0], "to_timestamp"):
            values = np.array([period.to_timestamp() for period in values])
        return numbers(np.ascontiguousarray(values))

    def _after_lead(self, stamps: Stamps, roles: Roles, picks: Mapping[str, int], notes: list[str]) -> Stamps:
        """A forecast of one lead is about its reference time plus that lead (CF 5.7)."""
        variables = self.opened.dataset.variables
        if self.options.time or self.name not in roles.standard_names.get("forecast_reference_time", ()):
            return stamps
        for name in roles.standard_names.get("forecast_period", ()):
            leads = self.opened.values(name, **picks).reshape(-1)
            if len(leads) == 1 or variables[name].dims == (self.dim,):
                unit = 1 if leads.dtype.kind == "m" else ticks_in(str(variables[name].attrs.get("units")))
                later = (
                    leads.astype("m8[us]").astype(np.int64)
                    if leads.dtype.kind == "m"
                    else leads * float(unit)
                )
                notes += ["took each forecast at the time that it is valid for"] * bool(later.any())
                return Stamps.of(stamps.ticks + later.astype(np.int64), "date", stamps.calendar)
        return stamps

    def _without_bounds(self, stamps: Stamps, notes: list[str]) -> Stamps:
        """`dataset.x` leaves the bounds of its time behind, and so do files that were written from it."""
        own = self.opened.dataset.variables[self.name]
        if self._bounds or len(stamps) < 2:
            return stamps
        if shift := self._shift_in_source(stamps):
            notes.append(f"placed '{self.opened.origin}' by the time bounds in the file that it came from")
        elif reference(own, "bounds") and _runs_from_february_to_january(stamps):
            shift = -15 * DAY
            notes.append(f"'{self.opened.origin}' has lost its time bounds: took each stamp to end its month")
        return stamps.scaled(1, shift)

    def _shift_in_source(self, stamps: Stamps) -> int:
        """From stamps at an end of their bounds to the middle, in the NetCDF file behind an xarray object."""
        name, first = str(self.name), {self.dim: slice(100)}
        path = self.opened.dataset.variables[name].encoding.get("source")
        if type(self.opened.storage) is not Storage or not path or not Path(path).is_file():
            return 0
        from causaldask.io.formats.netcdf import open_netcdf

        with suppress(InputError, KeyError):
            source = replace(self, opened=open_netcdf(path, path)[0])
            numbers = NumberReader(name, source.opened.dataset.variables[name].attrs)
            stored = self._decode(source.opened.values(name, **first).reshape(-1), numbers)
            shift = int(np.median(source._block_reader(name)(first).ticks - stored.ticks))
            # Half a step, unless the object has been resampled since.
            return shift if 0.4 * abs(stamps.pace) < abs(shift) < 0.6 * abs(stamps.pace) else 0
        return 0


def _middles(stamps: Stamps, low: np.ndarray, high: np.ndarray) -> Stamps:
    """Models often stamp a mean at the end of its period. The middle of its bounds names the right one."""
    ticks, usual = stamps.ticks, int(np.median(high - low))
    low = np.where(low == high, high - usual, low)  # CESM begins with an interval of no length
    inside = ((low - usual // 100 <= ticks) & (ticks <= high + usual // 100)).all()
    apart = len(ticks) < 2 or usual < 1.2 * np.median(np.abs(np.diff(ticks)))
    return Stamps.of(low + (high - low) // 2, "date", stamps.calendar) if inside and apart else stamps


def _runs_from_february_to_january(stamps: Stamps) -> bool:
    """Whole years of monthly means that are stamped at their ends, as CESM's are."""
    if len(stamps) % 12 or not 27 * DAY < stamps.pace < 32 * DAY:
        return False
    months = calendars.month_of(stamps.ticks, stamps.calendar)
    at_midnight = (calendars.first_day(months, stamps.calendar) * DAY == stamps.ticks).all()
    return bool(at_midnight and months[0] % 12 == 1 and months[-1] % 12 == 0)
