"""The result of a map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from causaldask.discovery.text import printable
from causaldask.io.grids import Grid
from causaldask.spatial.result import Gridded, on_grid
from causaldask.stats.fdr import adjusted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 1


class TeleconnectionMap(Gridded):
    """Where an index acts. `dataset` has `link`, `strength`, `lag` and `p_value` on the input's grid."""

    @property
    def title(self) -> str:
        ends = [self._attribute("driver"), self.field]
        given = ", ".join(self._attribute("given"))
        arrow = " -> ".join(ends if self.settings["direction"] == "to-field" else ends[::-1])
        return arrow + f", given {given}" * bool(given)

    @property
    def step(self) -> str:
        """The time step, in which lags are counted."""
        return self._attribute("step")

    @property
    def summary(self) -> str:
        linked, tested = int(self.dataset["link"].sum()), int(self.dataset["p_value"].count())
        return (
            f"{linked:,} of {tested:,} cells linked, at a false discovery rate of {self.settings['alpha']:g}"
        )

    def plot(self) -> Figure:
        """The strength and the lag of the linked cells, with coastlines."""
        from causaldask.spatial.maps.figure import teleconnection_figure

        return teleconnection_figure(self)

    def __repr__(self) -> str:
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


def label_map(grid: Grid, results: np.ndarray, step: str, attributes: dict[str, Any]) -> TeleconnectionMap:
    """`results` has a row of cells for each of strength, lag, p-value and samples."""
    strength, lag, p_value, samples = results.reshape(-1, *grid.shape)
    q_value = adjusted(p_value)
    flags = {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "no_link link"}
    described = {
        "link": ((q_value <= attributes["settings"]["alpha"]).astype(np.int8), "the cell is linked"),
        "strength": (strength.astype(np.float32), "partial correlation at the strongest lag"),
        "lag": (lag.astype(np.float32), f"strongest lag, in steps of {step}"),
        "p_value": (p_value, "p-value of all lags together, in this cell alone"),
        "q_value": (q_value, "p-value adjusted for the false discovery rate over the map"),
        "samples": (np.nan_to_num(samples).astype(np.int32), "time steps in the test"),
    }
    variables = {
        name: (grid.dims, values, {"long_name": text, **(flags if name == "link" else {"units": "1"})})
        for name, (values, text) in described.items()
    }
    dataset = on_grid(grid, variables, attributes | {"step": step})
    dataset.attrs["causaldask_map_format"] = FORMAT
    return TeleconnectionMap(dataset)
