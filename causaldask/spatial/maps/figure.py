"""The figure of a teleconnection map. Lengths are in inches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from causaldask.errors import InputError
from causaldask.output.style import DIVERGING, LITERAL, MUTED, NAME_SIZE, NOTE_SIZE
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import Extent
from causaldask.spatial.figures.page import (
    LEFT,
    MAP_WIDTH,
    colour_bar,
    fitted_size,
    paint_field,
    place_axes,
    titled_figure,
    write,
)
from causaldask.spatial.maps.options import MapFigureOptions

_MOST_PANELS = 40
_KEY = "Dots: linked. Grey: not tested."


class MapCaption(NamedTuple):
    title: str
    period: str
    summary: str
    step: str
    max_lag: int
    alpha: float


class MapPanel(NamedTuple):
    """`paint` draws on some axes, and returns the colours for a key with `label`."""

    heading: str
    label: str
    paint: Callable[[Axes], ScalarMappable]
    whole_numbers: bool = False


@dataclass(frozen=True)
class _Painter:
    dataset: xr.Dataset
    cells: Cells
    extent: Extent
    caption: MapCaption

    def sizes(self, source: xr.Dataset, name: str, heading: str, limits: tuple[float, float]) -> MapPanel:
        """A partial correlation or a regression coefficient."""
        units = source[name].attrs.get("units", "per unit of the cause")
        label = "Strength\n(partial correlation)" if name == "strength" else f"{name.capitalize()}\n({units})"
        return MapPanel(
            heading, label, self._paint(source[name].values, source["link"].values == 1, **_scale(limits))
        )

    def lags(self) -> MapPanel:
        count, values = self.caption.max_lag, self.dataset["lag"].values
        colours = ListedColormap(colormaps["viridis"](np.linspace(0.95, 0.3, count)))
        paint = self._paint(
            values, self.dataset["link"].values == 1, limits=(0.5, count + 0.5), colours=colours
        )
        return MapPanel("Strongest lag", f"Lag\n(steps of {self.caption.step})", paint, whole_numbers=True)

    def precursors(self, regions: pd.DataFrame, limits: tuple[float, float]) -> MapPanel:
        values = np.append(0, regions["strength"])[self.dataset["precursor"].values]
        values = np.where(self.dataset["p_value"].notnull(), values, np.nan)

        def paint(ax: Axes) -> ScalarMappable:
            painted, west = paint_field(ax, self.cells, values, self.extent, **_scale(limits)), self.extent[0]
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "lw": 0.4, "alpha": 0.85}
            for number, (east, north) in enumerate(zip(regions["lon"], regions["lat"], strict=True), 1):
                place = (east - west) % 360 + west, north
                ax.annotate(str(number), place, (4, 4), textcoords="offset points", size=NOTE_SIZE, bbox=box)
            return painted

        return MapPanel("Precursor regions, by number; zero outside them", "Region's mean\nstrength", paint)

    def _paint(
        self, values: np.ndarray, linked: np.ndarray, **colours: Any
    ) -> Callable[[Axes], ScalarMappable]:
        return partial(
            paint_field, cells=self.cells, values=values, extent=self.extent, stippled=linked, **colours
        )


def draw_teleconnections(
    dataset: xr.Dataset,
    by_lag: xr.Dataset | None,
    regions: pd.DataFrame | None,
    caption: MapCaption,
    options: MapFigureOptions,
    ax: Axes | None,
) -> Figure:
    """`by_lag` and `regions` are a map's `by_lag` and `precursors`, where the options need them."""
    cells = Cells.of(dataset, dataset["link"].dims)
    extent = cells.extent(dataset["p_value"].notnull().values, (dataset["strength"] * dataset["link"]).values)
    panels = _panels(_Painter(dataset, cells, extent, caption), by_lag, regions, options, ax is None)
    if ax is None:
        summary = (
            caption.summary
            if options.lag is None
            else f"False discovery rate {caption.alpha:g}, over all lags"
        )
        return _page(panels, extent, caption._replace(summary=summary))
    if len(panels) > 1:
        raise InputError("one axes takes one lag: give a number as lag, or no ax")
    (panel,) = panels
    painted = panel.paint(ax)
    colour_bar(ax.inset_axes((1.02, 0, 0.02, 1)), painted, panel.label, panel.whole_numbers)
    title = f"{caption.title.replace(' -> ', ' → ')}. {panel.heading}"
    ax.set_title(
        f"{title}\n{caption.period}{'. ' * bool(caption.period)}{_KEY}", size=NOTE_SIZE, loc="left", **LITERAL
    )
    return ax.get_figure(root=True)  # type: ignore[return-value]


def _panels(
    painter: _Painter,
    by_lag: xr.Dataset | None,
    regions: pd.DataFrame | None,
    options: MapFigureOptions,
    several: bool,
) -> list[MapPanel]:
    name, dataset = options.kind or "strength", painter.dataset
    if name == "lag":
        return [painter.lags()]
    if options.lag is not None and by_lag is not None:
        every = slice(None, None, painter.caption.max_lag // _MOST_PANELS + 1)
        shown = by_lag.isel(lag=every if options.lag == "all" else [options.lag])
        # Lag 0 is often far the largest, and would leave the other panels pale.
        limits = options.limits or _limits(shown[name][int(shown.sizes["lag"] > 1) :])
        return [
            painter.sizes(shown.sel(lag=lag), name, f"Lag {lag} (steps of {painter.caption.step})", limits)
            for lag in shown["lag"].values
        ]
    limits = options.limits or _limits(dataset["strength" if name == "precursors" else name])
    regional = [] if regions is None else [painter.precursors(regions, limits)]
    if name == "precursors":
        return regional
    sizes = painter.sizes(dataset, name, "At each cell's strongest lag", limits)
    return [sizes, painter.lags(), *regional] if several and not options.kind else [sizes]


def _scale(limits: tuple[float, float]) -> dict[str, Any]:
    """The part of the colours that the limits span, so that zero stays white and each sign keeps its hue."""
    shades = 0.5 + np.linspace(*limits, 256) / (2 * np.abs(limits).max())
    return {"limits": limits, "colours": ListedColormap(DIVERGING(shades))}


def _limits(values: xr.DataArray) -> tuple[float, float]:
    """A few cells, such as those at the edge of the ice, can have coefficients far beyond the rest."""
    sizes = np.abs(values.values[np.isfinite(values.values)])
    largest = float(np.quantile(sizes, 0.995)) if sizes.any() else 1.0
    return -largest, largest


def _page(panels: list[MapPanel], extent: Extent, caption: MapCaption) -> Figure:
    """Panels with one label share a key, and more than three stand in two columns."""
    columns, shared = 1 + (len(panels) > 3), len({panel.label for panel in panels}) == 1
    room = (MAP_WIDTH - 0.55 * (columns - 1)) / columns
    width, height = fitted_size(extent, room, 3.3 / columns)
    tall = height if shared and len(panels) > 2 else max(height, 1.1)
    rows, row = -(-len(panels) // columns), tall + 0.52
    figure, top = titled_figure(caption.title, caption.period, caption.summary, rows * row + 0.15)
    write(figure, figure.get_figheight() - 0.19, _KEY, NOTE_SIZE, color=MUTED)
    for number, panel in enumerate(panels):
        left = LEFT + (room - width) / 2 + number % columns * (room + 0.55)
        down = top + 0.16 + number // columns * row
        ax = place_axes(figure, left, down + (tall - height) / 2, width, height)
        painted = panel.paint(ax)
        ax.set_title(panel.heading, size=NAME_SIZE - 0.5, pad=3, loc="left", **LITERAL)
        if not shared or not number:
            right = LEFT + MAP_WIDTH - (room - width) / 2
            length = min(rows * row - 0.52, 2.5) if shared and rows > 1 else tall
            colour_bar(
                place_axes(figure, right + 0.1, down, 0.1, length), painted, panel.label, panel.whole_numbers
            )
    return figure
