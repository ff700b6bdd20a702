"""The result of a map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.errors import InputError
from causaldask.output.sections import Listing, Picture, Preformatted, Section
from causaldask.output.text import printable, signed, table_as_text
from causaldask.spatial.maps.labelling import LAGS
from causaldask.spatial.maps.options import MapFigureOptions
from causaldask.spatial.result import GriddedResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NO_PRECURSORS = "precursor regions and their series must be asked for, as with --precursors 10"


class TeleconnectionMap(GriddedResult):
    """Where an index acts. `dataset` has `link`, `strength`, `coefficient` and more on the input's grid."""

    format_version: ClassVar[int] = 2  # the first has only the strongest lag, and is read as it is

    @property
    def title(self) -> str:
        ends, given = [self.recorded("driver"), self.field], ", ".join(self.recorded("given"))
        arrow = " -> ".join(ends if self.settings["direction"] == "to-field" else ends[::-1])
        return arrow + f", given {given}" * bool(given)

    @property
    def step(self) -> str:
        """The time step, in which lags are counted."""
        return self.recorded("step")

    @property
    def summary(self) -> str:
        linked, tested = int(self.dataset["link"].sum()), int(self.dataset["p_value"].count())
        return (
            f"{linked:,} of {tested:,} cells linked, at a false discovery rate of {self.settings['alpha']:g}"
        )

    @property
    def by_lag(self) -> xr.Dataset:
        """`link`, `strength`, `coefficient`, `regression`, `p_value` and `q_value`, at each `lag` from 0."""
        if LAGS not in self.dataset.dims:
            raise InputError(
                "this map was saved with only its strongest lags: make it again to have them all"
            )
        names = {
            name: str(name).removesuffix("_by_lag") for name in self.dataset if str(name).endswith("_by_lag")
        }
        return self.dataset[list(names)].rename({**names, LAGS: "lag"})

    @property
    def precursors(self) -> pd.DataFrame:
        """A row per region, the most important first: its name, place, size, lag and strength."""
        series, count = self._series, self.dataset.sizes["regions"]
        columns = {
            str(name).removeprefix("region_"): values.values
            for name, values in self.dataset.items()
            if values.dims == ("regions",)
        }
        return pd.DataFrame({"name": series["name"].values[series.sizes["name"] - count :], **columns})

    @property
    def series(self) -> xr.Dataset:
        """The anomalies of the indices and of each precursor region, for `discover` or `forecast`."""
        return self._series.drop_attrs(deep=False).to_dataset("name")

    def to_frame(self) -> pd.DataFrame:
        """`series` as a table."""
        return self.series.to_dataframe().reset_index()

    def plot(
        self,
        kind: str | None = None,
        lag: int | str | None = None,
        limits: float | tuple[float, float] | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the map, with coastlines and with dots on the linked cells.

        Parameters
        ----------
        kind
            "strength", "coefficient", "regression", "lag" or "precursors". By default, the strength, the lag
            and any precursors, or with `lag` or `ax` the strength alone.
        lag
            A lag, or "all" for a panel each. By default, each cell's strongest.
        limits
            The ends of the colour scale, or one number for both sides of zero.
        ax
            Matplotlib axes to draw one panel on.
        """
        from causaldask.spatial.maps.figure import MapCaption, draw_teleconnections

        options = MapFigureOptions.of({"kind": kind, "lag": lag, "limits": limits})
        max_lag, alpha = self.settings["max_lag"], self.settings["alpha"]
        options.check(max_lag)
        by_lag = self.by_lag if lag is not None or kind in ("coefficient", "regression") else None
        regions = self.precursors if kind == "precursors" or "series" in self.dataset else None
        caption = MapCaption(self.title, self.period, self.summary, self.step, max_lag, alpha)
        return draw_teleconnections(self.dataset, by_lag, regions, caption, options, ax)

    def text(self) -> str:
        regions = self.precursors if "series" in self.dataset else ()
        shown = (
            [f"Precursor regions:\n{table_as_text(self.precursors, {'strength': signed})}"]
            if len(regions)
            else []
        )
        return "\n\n".join([self._lags_as_text(), *shown])

    def sections(self, **figure: Any) -> list[Section]:
        sections = [
            Section("", [Picture(self.plot(**figure), self.title), Preformatted(self._lags_as_text())])
        ]
        if LAGS in self.dataset.dims and not figure:
            sections.append(
                Section("Each lag", [Picture(self.plot("coefficient", "all"), "The map at each lag")])
            )
        if "series" in self.dataset:
            sections.append(Section("Precursor regions", [Listing(self.precursors, {"strength": signed})]))
        return sections

    @property
    def _series(self) -> xr.DataArray:
        if "series" not in self.dataset:
            raise InputError(NO_PRECURSORS)
        return self.dataset["series"]

    def _lags_as_text(self) -> str:
        linked = self.dataset["link"].values == 1
        strength, lag = self.dataset["strength"].values[linked], self.dataset["lag"].values[linked]
        lines = [f"{printable(self.title)}: {self.summary}"]
        if linked.any():
            lines.append(f"{'lag':>5} {'positive':>10} {'negative':>10} {'strongest':>10}")
        for steps in np.unique(lag):
            own = strength[lag == steps]
            counts = f"{(own > 0).sum():10,} {(own < 0).sum():10,}"
            lines.append(f"{steps:5.0f} {counts} {own[np.abs(own).argmax()]:+10.2f}")
        return "\n".join(lines)
