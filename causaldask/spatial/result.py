"""What the results on a grid share: CF coordinates, a record of the run, and saving."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import xarray as xr

from causaldask.files import PathLike, atomic, check_output
from causaldask.io.grids import Grid
from causaldask.options.figures import FIGURES
from causaldask.output.saving import write_dataset

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def on_grid(grid: Grid, variables: Mapping[str, Any], attributes: Mapping[str, Any]) -> xr.Dataset:
    """The attributes are kept as JSON text, as a Result's are."""
    text = {name: json.dumps(value, default=str) for name, value in attributes.items()}
    coordinates = {name: (dims, values, dict(attrs)) for name, (dims, values, attrs) in grid.coords.items()}
    dataset = xr.Dataset(
        variables, coordinates, {"Conventions": "CF-1.8", "history": attributes["command"]} | text
    )
    for name, standard, units in zip(grid.names, ("latitude", "longitude"), ("north", "east"), strict=True):
        dataset[name].attrs |= {"standard_name": standard, "units": f"degrees_{units}"}
    for name in grid.coords.keys() & set(grid.dims):
        dataset[name].encoding["_FillValue"] = None
    return dataset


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
