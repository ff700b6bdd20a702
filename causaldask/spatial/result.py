"""What the results on a grid share: CF coordinates and attributes, and series on the field's time axis."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import xarray as xr

from causaldask.io.grids import Grid
from causaldask.io.series import Series
from causaldask.output.result import DatasetResult

if TYPE_CHECKING:
    pass


def grid_dataset(grid: Grid, variables: Mapping[str, Any]) -> xr.Dataset:
    """Variables on a grid, with CF's attributes on its coordinates."""
    coordinates = {name: (dims, values, dict(attrs)) for name, (dims, values, attrs) in grid.coords.items()}
    dataset = xr.Dataset(variables, coordinates)
    for name, standard, units in zip(grid.names, ("latitude", "longitude"), ("north", "east"), strict=True):
        dataset[name].attrs |= {"standard_name": standard, "units": f"degrees_{units}"}
    for name in grid.coords.keys() & set(grid.dims):
        dataset[name].encoding["_FillValue"] = None
    return dataset


def over_time(whole: Series, values: np.ndarray, dim: str) -> xr.DataArray:
    """Columns of values, whose members follow one another, on the time axis and members of `whole`."""
    first, stop = min(m.first for m in whole.members), max(m.stop for m in whole.members)
    table = np.full((len(whole.members), stop - first, values.shape[1]), np.nan)
    pieces = np.split(values, np.cumsum(whole.lengths)[:-1])
    for row, member, own in zip(table, whole.members, pieces, strict=True):
        row[member.first - first : member.stop - first] = own
    labels = np.array([member.label for member in whole.members], object)
    times = whole.timing.times(np.arange(first, stop))
    array = xr.DataArray(table, {"member": labels, "time": times}, ("member", "time", dim))
    return array if len(labels) > 1 else array.squeeze("member", drop=True)


class GriddedResult(DatasetResult):
    """A result whose dataset follows the CF conventions."""

    @classmethod
    def of(cls, dataset: xr.Dataset, record: Mapping[str, Any]) -> Self:
        return super().of(dataset.assign_attrs(Conventions="CF-1.8", history=record["command"]), record)

    @property
    def field(self) -> str:
        """The name of the field."""
        return self.recorded("field")

    @property
    def period(self) -> str:
        """The season and the years that were used. Empty where they were not recorded."""
        return self.recorded("period") if "period" in self.dataset.attrs else ""
