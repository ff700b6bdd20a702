"""The result of `modes`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from causaldask.discovery import result as graphs
from causaldask.discovery.result import Result
from causaldask.discovery.text import graph_as_text
from causaldask.files import PathLike, check_output
from causaldask.io import Field, Series
from causaldask.io.time.calendars import GREGORIAN
from causaldask.io.time.clock import NUMBER
from causaldask.spatial.figures.cells import Cells, degrees
from causaldask.spatial.modes.rotation import Rotated
from causaldask.spatial.result import Gridded, on_grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OWN = ("pattern", "series", "explained")


class Modes(Gridded):
    """A field's modes and their causal graph. `causaldask.load` reads the graph from a saved dataset."""

    suffixes = tuple(dict.fromkeys([*Gridded.suffixes, *graphs.SUFFIXES]))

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
        """The causal graph among the modes."""
        return Result(self.dataset[[name for name in self.dataset.data_vars if name not in _OWN]])

    def plot(self) -> Figure:
        """The graph on a map of the modes, above each mode's pattern."""
        from causaldask.spatial.modes.figure import modes_figure

        return modes_figure(self)

    def save(self, path: PathLike) -> None:
        """Write everything (.nc, .zarr), the figure (.png, .svg, .pdf), or the graph as a Result does."""
        check_output(path, self.suffixes, self._attribute("inputs"))
        (super().save if Path(path).suffix.lower() in Gridded.suffixes else self.result.save)(path)

    def __repr__(self) -> str:
        cells, lines = Cells.of(self.dataset, self.patterns.dims[1:]), [f"{'mode':8} {'variance':>8}  centre"]
        for name, share, pattern in zip(
            self.result.variables, self.explained.values, self.patterns.values, strict=True
        ):
            east, north = cells.centre(pattern)
            lines.append(f"{name:8} {share:8.1%}  {degrees(round(north), 'NS')} {degrees(round(east), 'EW')}")
        return "\n".join([*lines, "", graph_as_text(self.result)])


def label_modes(field: Field, rotated: Rotated, result: Result, attributes: dict[str, Any]) -> Modes:
    grid, units = field.grid, {key: field.attrs[key] for key in ("units",) if key in field.attrs}
    patterns = rotated.patterns.reshape(-1, *grid.shape).astype(np.float32)
    variables = {
        "pattern": (
            ("mode", *grid.dims),
            patterns,
            {"long_name": f"anomaly of {field.name} for one standard deviation of the mode", **units},
        ),
        "series": _over_time(field.whole, rotated.series).assign_attrs(long_name="the mode, standardised"),
        "explained": ("mode", rotated.explained, {"long_name": "share of the area-weighted variance"}),
    }
    own = on_grid(grid, variables, attributes).assign_coords(mode=np.array(result.variables, object))
    return Modes(own.merge(result.dataset).assign_attrs(result.dataset.attrs | own.attrs))


def _over_time(whole: Series, values: np.ndarray) -> xr.DataArray:
    first, stop = min(m.first for m in whole.members), max(m.stop for m in whole.members)
    table = np.full((len(whole.members), stop - first, values.shape[1]), np.nan)
    for row, member, own in zip(
        table, whole.members, np.split(values, np.cumsum(whole.lengths)[:-1]), strict=True
    ):
        row[member.first - first : member.stop - first] = own
    labels = np.array([member.label for member in whole.members], object)
    array = xr.DataArray(
        table, {"member": labels, "time": _times(whole, first, stop)}, ("member", "time", "mode")
    )
    return array if len(labels) > 1 else array.squeeze("member", drop=True)


def _times(whole: Series, first: int, stop: int) -> np.ndarray:
    clock = whole.timing
    ticks = clock.dates(np.arange(first, stop))
    if not clock.dated:
        return ticks / NUMBER if clock.unit == "number" else ticks
    if clock.calendar == GREGORIAN:
        return ticks.astype("datetime64[us]")
    import cftime

    return cftime.num2date(ticks, "microseconds since 1970-01-01", clock.calendar)
