"""The result of `network`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from causaldask.output.sections import Listing, Picture, Section
from causaldask.output.text import p_value, signed, table_as_text
from causaldask.spatial.figures.cells import degrees
from causaldask.spatial.network.columns import COLUMNS, DIM, ENDS
from causaldask.spatial.result import GriddedResult
from causaldask.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = {"strength": signed, "p_value": p_value, "coefficient": "{:+.3g}".format}


class Network(GriddedResult):
    """The local flow and the teleconnections of some fields.

    `dataset` has `flow_east`, `flow_north`, `persistence`, and each teleconnection's `source` and `target`,
    on the input's grid. With several fields, each field's name ends the names of its variables.
    """

    @property
    def teleconnections(self) -> pd.DataFrame:
        """A row for each teleconnection, the surest first."""
        return pd.DataFrame({name: self.dataset[name].values for name in COLUMNS})

    @property
    def series(self) -> xr.Dataset:
        """The mean anomaly of each patch, as a variable over time, ready for `discover` and `effects`."""
        return self.dataset["series"].to_dataset("patch").drop_attrs()

    @property
    def fields(self) -> list[str]:
        """The names of the fields."""
        return self.recorded("fields")

    @property
    def title(self) -> str:
        return f"Causal network of {self.field}"

    @property
    def summary(self) -> str:
        count, alpha = counted(self.dataset.sizes[DIM], "teleconnection"), self.settings["alpha"]
        return f"{count}, with a chance of at most {alpha:g} that any is false"

    def text(self) -> str:
        if not self.dataset.sizes[DIM]:
            return "No teleconnection was found."
        heading = f"{self.summary}. Lags are steps of {self.recorded('step')}."
        return f"{heading}\n\n{table_as_text(self._listed(), _FORMATS)}"

    def to_frame(self) -> pd.DataFrame:
        return self.teleconnections

    def plot(self) -> Figure:
        """The teleconnections as arrows between their patches, above each field's flow."""
        from causaldask.spatial.network.figure import network_figure

        return network_figure(self)

    def sections(self, **figure: Any) -> list[Section]:
        note = (
            f"Lags are steps of {self.recorded('step')}. The strength is a partial correlation, given the "
            "local past and the other teleconnections. The p-value allows for the whole search."
        )
        listing = Listing(self._listed(), _FORMATS) if self.dataset.sizes[DIM] else self.text()
        return [
            Section("", [Picture(self.plot(**figure), self.title)]),
            Section("Teleconnections", [listing], note),
        ]

    def _listed(self) -> pd.DataFrame:
        table, places = self.teleconnections, {}
        # A regional grid may need a decimal to tell its patches apart.
        digits = int(self.settings["reach"] < 2)
        for end in ENDS:
            places[end] = [
                f"{patch} ({f'{field}, ' * (len(self.fields) > 1)}"
                f"{degrees(round(north, digits), 'NS')} {degrees(round(east, digits), 'EW')})"
                for patch, field, north, east in table[
                    [f"{end}_{x}" for x in ("patch", "field", "lat", "lon")]
                ].values
            ]
        return pd.DataFrame(places).join(table[["lag", "strength", "coefficient", "p_value"]])
