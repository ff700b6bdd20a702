"""Find a Dataset's variables over time, and the role of each of their dimensions."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.cache import cached
from causaldask.io.cf.levels import labels_along, pick
from causaldask.io.cf.locating import Location, locate
from causaldask.io.cf.roles import roles_of
from causaldask.io.cf.time_axis import TimeAxis, time_axes
from causaldask.io.naming import is_member_name
from causaldask.io.reading.arrays import ChunkedArray
from causaldask.io.reading.slabs import Slab
from causaldask.io.stored.decoding import Decoding, measures_something
from causaldask.io.stored.opened import OpenedDataset
from causaldask.io.time.stamps import Stamps
from causaldask.io.values.companions import companions
from causaldask.io.values.quantities import is_declared
from causaldask.options.inputs import ReadOptions
from causaldask.wording import listed

MOST_STATIONS = 1000  # more places along one dimension are a grid
UNNAMED = ("", "__xarray_dataarray_variable__")
_DESCRIBING = ("units", "long_name", "standard_name", "cell_methods")
_BOOKKEEPING = re.compile(
    r".*_(bnds|bounds?|written)|n?[dsm][a-z]?(cur|base)|date(sec)?|nsteph|average_(t1|t2|dt)|x?time|year|month|day",
    re.IGNORECASE,
)
_OF_COMPANIONS = ("standard_name", "ancillary_variables", "flag_meanings", "flag_masks")
_PROBED_VALUES = 1 << 16


@dataclass(frozen=True, eq=False)
class TimeVariable:
    """A variable over time."""

    opened: OpenedDataset
    key: str  # its name in the Dataset
    time: str  # "" in a file of one step
    stamps: Stamps
    picks: dict[str, int]  # the one index taken along some dimensions
    location: Location | None
    member: str | None = None
    decoding: Decoding = Decoding()  # noqa: RUF009

    @property
    def stored(self) -> xr.Variable:
        return self.opened.dataset.variables[self.key]

    @cached_property
    def name(self) -> str:
        return "x" if self.key in UNNAMED else self.stored.attrs.get("causaldask_name", self.key)

    @cached_property
    def attrs(self) -> dict[str, Any]:
        return {key: str(self.stored.attrs[key]) for key in _DESCRIBING if key in self.stored.attrs}

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {str(dim): size for dim, size in self.stored.sizes.items()}

    @cached_property
    def free(self) -> list[str]:
        """The dimensions that make several columns."""
        return [d for d, n in self.sizes.items() if n != 1 and d not in (self.time, self.member, *self.picks)]

    @property
    def needs_region(self) -> bool:
        dims = self.location.dims if self.location else ()
        cells = math.prod(self.sizes[dim] for dim in self.free if dim in dims)
        return cells > (1 if len(dims) > 1 else MOST_STATIONS)

    @cached_property
    def slab(self) -> Slab:
        """All of it, but for the picks."""
        box = (
            slice(self.picks[dim], self.picks[dim] + 1) if dim in self.picks else slice(0, size)
            for dim, size in self.sizes.items()
        )
        time, member = (list(self.sizes).index(dim) if dim else None for dim in (self.time, self.member))
        array = ChunkedArray.of(self.key, self.stored, self.opened.storage, self.decoding)
        return Slab(array, time, member, tuple(box))

    def labels(self, dim: str) -> list[str]:
        return labels_along(self.opened, dim)

    @property
    def is_converted(self) -> bool:
        """Whether `convert` wrote it, and so has judged it already."""
        return "causaldask_name" in self.stored.attrs

    def may_need_converting(self, options: ReadOptions) -> bool:
        """Whether its names suggest an angle or a running total."""
        return self._is_declared and not self.is_converted and self.name not in (options.as_stored or ())

    @cached_property
    def _is_declared(self) -> bool:
        return is_declared(self.key, self.attrs)

    def check_as_field(self, options: ReadOptions) -> None:
        """A field has one value for each cell and step, and those can be averaged."""
        angular = str(self.attrs.get("units", "")).lower().startswith(("deg", "rad"))
        heading = "direction" in f"{self.key} {self.attrs}".lower()
        if angular and heading and self.name not in (options.as_stored or ()):
            raise InputError(
                f"{self.name} in '{self.opened.origin}' holds directions, which jump from 360 to 0: "
                f"use its eastward and northward components, or --as-stored {self.name} if it never jumps"
            )
        for dim in (dim for dim in self.free if self.location and dim not in self.location.dims):
            raise InputError(
                f"{self.name} in '{self.opened.origin}' also varies along {dim} "
                f"({listed(self.labels(dim))}): choose one, as in --select {dim}={self.labels(dim)[0]}"
            )


def variables_of(opened: OpenedDataset, options: ReadOptions, notes: list[str]) -> list[TimeVariable] | None:
    """None if the Dataset has no time axis."""
    dataset, roles = opened.dataset, roles_of(opened.dataset)
    axes = time_axes(opened, roles, options.time)
    _refuse_ragged(opened, bool(axes))
    if not axes:
        return None
    selected = dict(selection.split("=", 1) for selection in options.select)
    picks = {
        dim: pick(opened, roles, dim, text, notes) for dim, text in selected.items() if dim in dataset.dims
    }
    stamps, found = dict[str, Stamps](), []
    for key, time in _over_time(opened, roles.helpers | {*filter(None, axes.values())}, axes, options, notes):
        if time not in stamps:
            stamps[time] = TimeAxis(opened, time, axes[time], options).read(roles, picks, notes)
        stored = dataset.variables[key]
        if empty := [str(dim) for dim, size in stored.sizes.items() if not size]:
            raise InputError(
                f"{key} in '{opened.origin}' has no values along {listed(empty)}: if it was cut out with a "
                "slice, check that the slice runs the same way as the coordinate"
            )
        own = {dim: index for dim, index in picks.items() if dim in stored.dims}
        variable = TimeVariable(opened, key, time, stamps[time], own, locate(dataset, roles, key, time))
        if single := [dim for dim, size in variable.sizes.items() if size == 1 and dim != time]:
            notes.append(f"dropped the dimensions of length one: {listed(single)}")
        realisations = roles.standard_names.get("realization", []) * (options.member in (None, "files"))
        members = (dim for dim in variable.free if is_member_name(dim, options.member) or dim in realisations)
        found.append(replace(variable, member=next(members, None), decoding=_decoding(variable, notes)))
    return found


def _refuse_ragged(opened: OpenedDataset, has_axis: bool) -> None:
    """CF 9.3 lets each station have times of its own, in one dimension or in two."""
    variables, sizes = opened.dataset.variables, opened.dataset.sizes
    counters = [v for v in variables.values() if {"sample_dimension", "instance_dimension"} & v.attrs.keys()]
    ragged = any(sizes.get(v.attrs.get("instance_dimension", v.dims[0]), 1) > 1 for v in counters if v.dims)
    if ragged or (not has_axis and "time" in variables and variables["time"].ndim > 1):
        raise InputError(
            f"in '{opened.origin}' each station has times of its own (a ragged or incomplete array): put the "
            "stations on one time axis, or give each a file"
        )


def _over_time(
    opened: OpenedDataset,
    helpers: frozenset[str],
    axes: dict[str, Any],
    options: ReadOptions,
    notes: list[str],
) -> Iterator[tuple[str, str]]:
    """The name and the time dimension of each variable to use."""
    named = options.variables or ()
    wanted = {*re.split(r"[ =:\[]", " ".join([*named, *options.region])), *named}
    data = {str(n): v for n, v in opened.dataset.variables.items() if n not in helpers or n in named}
    times = {
        name: next((dim for dim in axes if dim in v.dims or (not dim and v.size > 1)), None)
        for name, v in data.items()
    }
    main = next((dim for dim in axes if dim in times.values()), "")
    accompanying = _companions({name: data[name] for name, time in times.items() if time is not None})
    for name, variable in data.items():
        time = "" if not main and "" in axes else times[name]
        unasked = name not in wanted and "causaldask_name" not in variable.attrs
        numeric = variable.dtype.kind in "iufb" and len({*variable.dims}) == variable.ndim
        if time is None or not numeric or (unasked and _BOOKKEEPING.fullmatch(name)):
            notes.append(f"skipped: {name}")
        elif unasked and time != main:
            notes.append(f"skipped, as on another time axis than {main}: {name}")
        elif unasked and name in accompanying:
            notes.append(f"skipped, {accompanying[name]}: {name}")
        else:
            yield name, time


def _companions(data: dict[str, xr.Variable]) -> dict[str, str]:
    """Files of one series have the same variables, and are judged once."""
    attrs = []
    for variable in data.values():
        own = {key: str(variable.attrs[key]) for key in _OF_COMPANIONS if key in variable.attrs}
        if "flag_meanings" in own and measures_something(variable.encoding | variable.attrs):
            own.pop("flag_meanings")
        attrs.append(own)
    key = "companions", *data, str(attrs)
    return cached(key, 100 * len(data), lambda: companions(list(data), attrs=attrs))


def _decoding(variable: TimeVariable, notes: list[str]) -> Decoding:
    """Anomalies are often saved with the valid range of the totals. Many first values then break it."""
    stored, decoding = variable.stored, Decoding.of(variable.stored)
    if not decoding.limited:
        return decoding
    index: dict[str, int | slice] = {**variable.picks}
    index[variable.time] = slice(max(_PROBED_VALUES * len(variable.stamps) // stored.size, 1))
    if np.dtype(stored.encoding.get("dtype", stored.dtype)).kind == "f":
        first = variable.opened.values(variable.key, **index)
        outside = first[(first < decoding.valid[0]) | (first > decoding.valid[1])]
        # Codes for land or cloud may be many, but have few values.
        if len(np.unique(outside)) > max(len(np.unique(first)) // 20, 10):
            notes.append(f"ignored the valid range of {variable.name}, which does not fit its values")
            return decoding.unlimited()
    return decoding
