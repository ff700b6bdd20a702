"""The figure of a teleconnection map. Lengths are in inches."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.figure import Figure

from causaldask.output.style import DIVERGING
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import draw_map
from causaldask.spatial.figures.page import (
    LEFT,
    MAP_WIDTH,
    colour_bar,
    fitted_size,
    place_axes,
    titled_figure,
)

if TYPE_CHECKING:
    from causaldask.spatial.maps.result import TeleconnectionMap


def teleconnection_figure(result: TeleconnectionMap) -> Figure:
    dataset, cells = result.dataset, Cells.of(result.dataset, result.dataset["link"].dims)
    tested, linked = dataset["p_value"].notnull().values, dataset["link"].values == 1
    strength, lag = (np.where(linked, dataset[name].values, np.nan) for name in ("strength", "lag"))
    extent = cells.extent(tested, strength)
    width, height = fitted_size(extent, MAP_WIDTH, 3.3)
    row = max(height, 1.1) + 0.4
    note = f"{result.summary}. White: no link. Grey: not tested."
    figure, top = titled_figure(result.title, result.period, note, 2 * row)

    limit, lags = np.nanmax(np.abs(strength), initial=0.1), result.settings["max_lag"]
    by_lag = ListedColormap(colormaps["viridis"](np.linspace(0.85, 0.1, lags)))
    panels = [
        (strength, DIVERGING, Normalize(-limit, limit), "Strength\n(partial correlation)"),
        (lag, by_lag, BoundaryNorm(np.arange(lags + 1) + 0.5, lags), f"Lag\n(steps of {result.step})"),
    ]
    for number, (values, colours, norm, label) in enumerate(panels):
        left, down = LEFT + (MAP_WIDTH - width) / 2, top + number * row
        ax = place_axes(figure, left, down + (row - 0.4 - height) / 2, width, height)
        draw_map(ax, extent)
        cells.paint(ax, np.where(tested, 0.0, np.nan), cmap=ListedColormap(["white"]))
        bar = place_axes(figure, left + width + 0.1, down, 0.1, row - 0.4)
        colour_bar(bar, cells.paint(ax, values, cmap=colours, norm=norm), label, whole_numbers=values is lag)
    return figure
