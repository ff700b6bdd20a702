"""The result of `modes`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from causaldask.discovery.result import Result
from causaldask.io.field import Field
from causaldask.output.sections import Picture, Preformatted, Section
from causaldask.output.text import printable
from causaldask.spatial.figures.cells import Cells, degrees
from causaldask.spatial.modes.rotation import ModeSet
from causaldask.spatial.result import GriddedResult, grid_dataset, over_time

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OWN = ("pattern", "series", "explained")


class Modes(GriddedResult, Result):
    """A field's modes, and all that a `Result` says of the causal graph among them."""

    @property
    def patterns(self) -> xr.DataArray:
        """The anomaly in each cell for one standard deviation of the mode's series."""
        return self.dataset["pattern"]

    @property
    def series(self) -> xr.DataArray:
        """Each mode over time, standardised."""
        return self.dataset["series"]

    @property
    def explained(self) -> xr.DataArray:
        """Each mode's share of the area-weighted variance."""
        return self.dataset["explained"]

    @property
    def result(self) -> Result:
        """The causal graph alone."""
        graph = self.dataset[[name for name in self.dataset.data_vars if name not in _OWN]]
        return Result.of(graph, {})

    @property
    def title(self) -> str:
        return f"Modes of {self.field}"

    def plot(
        self,
        kind: str | None = None,
        ax: Axes | None = None,
        only: str | Iterable[str] | None = None,
        positions: Any = None,
    ) -> Figure:
        """The graph on a map of the modes, above each mode's pattern. With arguments, as for a `Result`."""
        if any(argument is not None for argument in (kind, ax, only, positions)):
            return super().plot(kind, ax, only, positions)
        from causaldask.spatial.modes.figure import modes_figure

        return modes_figure(self)

    def text(self) -> str:
        return f"{self._listed()}\n\n{super().text()}"

    def sections(self, **figure: Any) -> list[Section]:
        own = Section("Modes", [Picture(self.plot(), self.title), Preformatted(self._listed())])
        return [own, *super().sections(**figure)]

    def _listed(self) -> str:
        cells, lines = Cells.of(self.dataset, self.patterns.dims[1:]), [f"{'mode':8} {'variance':>8}  centre"]
        for name, share, pattern in zip(
            self.variables, self.explained.values, self.patterns.values, strict=True
        ):
            east, north = cells.centre(pattern)
            centre = f"{degrees(round(north), 'NS')} {degrees(round(east), 'EW')}"
            lines.append(f"{printable(name):8} {share:8.1%}  {centre}")
        return "\n".join(lines)


def modes_dataset(field: Field, found: ModeSet, result: Result) -> xr.Dataset:
    grid, units = field.grid, {key: field.attrs[key] for key in ("units",) if key in field.attrs}
    variables = {
        "pattern": (
            ("mode", *grid.dims),
            found.patterns.reshape(-1, *grid.shape).astype(np.float32),
            {"long_name": f"anomaly of {field.name} for one standard deviation of the mode", **units},
        ),
        "series": over_time(field.whole, found.series, "mode").assign_attrs(
            long_name="the mode, standardised"
        ),
        "explained": ("mode", found.explained, {"long_name": "share of the area-weighted variance"}),
    }
    own = grid_dataset(grid, variables).assign_coords(mode=np.array(result.variables, object))
    return own.merge(result.dataset).assign_attrs(result.dataset.attrs)
