"""What the results on a grid share: CF coordinates, a record of the run, and saving."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import xarray as xr

from causaldask.files import PathLike, atomic, check_output
from causaldask.io import Series
from causaldask.io.grids import Grid
from causaldask.options.figures import FIGURES
from causaldask.output.result import DatasetResult
from causaldask.output.saving import write_dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


def on_grid(grid: Grid, variables: Mapping[str, Any], attributes: Mapping[str, Any]) -> xr.Dataset:
    text = {name: json.dumps(value, default=str) for name, value in attributes.items()}
    return grid_dataset(grid, variables).assign_attrs(
        Conventions="CF-1.8", history=attributes["command"], **text
    )


@dataclass(frozen=True, eq=False, repr=False)
class Gridded:
    """`dataset` holds everything; the rest is read from it."""

    dataset: xr.Dataset
    suffixes: ClassVar[tuple[str, ...]] = (".nc", ".zarr", *FIGURES)

    @property
    def field(self) -> str:
        return self._attribute("field")

    @property
    def period(self) -> str:
        """The season and the years that were used."""
        return self._attribute("period")

    @property
    def account(self) -> list[str]:
        """What the input was, and all that was dropped, aligned, masked or removed."""
        return self._attribute("account")

    @property
    def settings(self) -> dict[str, Any]:
        return self._attribute("settings")

    @property
    def command(self) -> str:
        """The command, or for data in memory the call, that repeats the run."""
        return self._attribute("command")

    def plot(self) -> Figure:
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write the dataset (.nc, .zarr) or the figure (.png, .svg, .pdf)."""
        suffix = check_output(path, self.suffixes, self._attribute("inputs")).suffix.lower()
        with atomic(path) as draft:
            if suffix in FIGURES:
                from causaldask.output.style import save_figure

                save_figure(self.plot(), draft, suffix[1:])
            else:
                write_dataset(self.dataset, draft)

    def _attribute(self, name: str) -> Any:
        return json.loads(self.dataset.attrs[name])
