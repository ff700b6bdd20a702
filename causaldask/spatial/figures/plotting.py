"""The figures of a teleconnection map and of modes. Lengths are in inches."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causaldask.discovery.figures.graph import draw_graph
from causaldask.output.style import DIVERGING, LITERAL, MUTED, NAME_SIZE, NOTE_SIZE, NotebookFigure
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import Extent, draw_map, stretch

if TYPE_CHECKING:
    from causaldask.spatial.maps.result import TeleconnectionMap
    from causaldask.spatial.modes.result import Modes

WIDTH, LEFT, MAP_WIDTH = 7.2, 0.55, 5.65
MOST_PATTERNS = 24


def teleconnection_figure(result: TeleconnectionMap) -> Figure:
    dataset, cells = result.dataset, Cells.of(result.dataset, result.dataset["link"].dims)
    tested, linked = dataset["p_value"].notnull().values, dataset["link"].values == 1
    strength, lag = (np.where(linked, dataset[name].values, np.nan) for name in ("strength", "lag"))
    extent = cells.extent(tested, strength)
    width, height = _fitted(extent, MAP_WIDTH, 3.3)
    title = textwrap.fill(result.title.replace(" -> ", " → "), 70, max_lines=3)
    top, row = 0.5 + 0.19 * len(title.splitlines()), max(height, 1.1) + 0.4
    figure = NotebookFigure((WIDTH, top + 2 * row))
    _write(figure, 0.12, title, NAME_SIZE + 2, weight="bold")
    _write(figure, top - 0.31, f"{result.summary}. White: no link. Grey: not tested.", NOTE_SIZE, color=MUTED)

    limit, lags = np.nanmax(np.abs(strength), initial=0.1), result.settings["max_lag"]
    by_lag = ListedColormap(colormaps["viridis"](np.linspace(0.85, 0.1, lags)))
    panels = [
        (strength, DIVERGING, Normalize(-limit, limit), "Strength\n(partial correlation)"),
        (lag, by_lag, BoundaryNorm(np.arange(lags + 1) + 0.5, lags), f"Lag\n(steps of {result.step})"),
    ]
    for number, (values, colours, norm, label) in enumerate(panels):
        left, down = LEFT + (MAP_WIDTH - width) / 2, top + number * row
        ax = _axes(figure, left, down + (row - 0.4 - height) / 2, width, height)
        draw_map(ax, extent)
        cells.paint(ax, np.where(tested, 0.0, np.nan), cmap=ListedColormap(["white"]))
        bar = _axes(figure, left + width + 0.1, down, 0.1, row - 0.4)
        _colour_bar(bar, cells.paint(ax, values, cmap=colours, norm=norm), label, whole=values is lag)
    return figure


def modes_figure(modes: Modes) -> Figure:
    patterns, cells = modes.patterns.values, Cells.of(modes.dataset, modes.patterns.dims[1:])
    relative = patterns / np.nanmax(np.abs(patterns).reshape(len(patterns), -1), axis=1).reshape(
        -1, *[1] * (patterns.ndim - 1)
    )
    extent = cells.extent(np.isfinite(patterns[0]), np.max(relative**2, axis=0))
    shown, columns = min(len(patterns), MOST_PATTERNS), 2 if _fitted(extent, 1, 1)[1] < 0.35 else 4
    small = _fitted(extent, (MAP_WIDTH - 0.1 * (columns - 1)) / columns, 1.5)
    wide = _with_room(extent, 0.42)
    width, height = _fitted(wide, MAP_WIDTH + 0.7, 4.2)
    down, rows = 0.45 + height + 1.5, -(-shown // columns)
    figure = NotebookFigure((WIDTH, down + max(rows * (small[1] + 0.25), 1.2)))
    _write(figure, 0.12, f"Modes of {textwrap.shorten(modes.field, 60)}", NAME_SIZE + 2, weight="bold")

    ax = _axes(figure, (WIDTH + 0.3 - width) / 2, 0.45, width, height)
    draw_map(ax, wide)
    strongest = np.take_along_axis(relative, np.nan_to_num(np.abs(relative)).argmax(axis=0)[None], 0)[0]
    cells.paint(ax, strongest * np.abs(strongest), cmap=DIVERGING, norm=Normalize(-3, 3))
    centres = np.array([cells.centre(pattern) for pattern in patterns])
    centres[:, 0] = (centres[:, 0] - wide[0]) % 360 + wide[0]
    draw_graph(ax, modes.result, centres)

    for number, name in enumerate(modes.result.variables[:shown]):
        row, column = divmod(number, columns)
        ax = _axes(figure, LEFT + column * (small[0] + 0.1), down + row * (small[1] + 0.25), *small)
        draw_map(ax, extent, ticks=False)
        painted = cells.paint(ax, relative[number], cmap=DIVERGING, norm=Normalize(-1, 1))
        ax.set_title(f"{name}: {modes.explained.values[number]:.1%}", size=NOTE_SIZE, pad=2.5, loc="left")
    bar = _axes(figure, LEFT + columns * (small[0] + 0.1), down, 0.1, 1.05)
    _colour_bar(bar, painted, "Pattern,\nrelative to its peak", whole=True)
    return figure


def _fitted(extent: Extent, width: float, height: float) -> tuple[float, float]:
    """The largest map of an extent within a box."""
    west, east, south, north = extent
    shape = (north - south) * stretch(extent) / (east - west)
    return min(width, height / shape), min(width * shape, height)


def _with_room(extent: Extent, shape: float) -> Extent:
    """A narrow strip, grown until its short side is this share of its long one."""
    west, east, south, north = extent
    width, height = east - west, (north - south) * stretch(extent)
    wider, taller = max(shape * height - width, 0) / 2, max(shape * width - height, 0) / stretch(extent) / 2
    return west - wider, east + wider, max(south - taller, -90), min(north + taller, 90)


def _axes(figure: Figure, left: float, down: float, width: float, height: float) -> Axes:
    full = figure.get_figheight()
    return figure.add_axes((left / WIDTH, 1 - (down + height) / full, width / WIDTH, height / full))


def _write(figure: Figure, down: float, text: str, size: float, **style: Any) -> None:
    figure.text(
        LEFT / WIDTH, 1 - down / figure.get_figheight(), text, size=size, va="top", **style, **LITERAL
    )


def _colour_bar(ax: Axes, painted: Collection, label: str, whole: bool) -> None:
    bar = ax.figure.colorbar(painted, ax, ticks=MaxNLocator(4, integer=whole, min_n_ticks=1))
    bar.set_label(label, size=NOTE_SIZE)
    ax.tick_params(labelsize=NOTE_SIZE, length=2.5, width=0.6)
    ax.minorticks_off()
    ax.spines[:].set_linewidth(0.6)
