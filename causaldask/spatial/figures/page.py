"""A page of maps: its title, the places of its panels, painted fields and their keys. Lengths are inches."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import Collection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causaldask.output.style import DIVERGING, LITERAL, MUTED, NAME_SIZE, NOTE_SIZE, NotebookFigure
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import Extent, draw_map, stretch

WIDTH, LEFT, MAP_WIDTH = 7.2, 0.55, 5.65


def titled_figure(title: str, period: str, note: str, height: float) -> tuple[Figure, float]:
    """A page with `height` of room below its title, period and note, and how far down that room starts."""
    title = textwrap.fill(title.replace(" -> ", " → "), 70, max_lines=3)
    note = textwrap.fill(". ".join(filter(None, [period, note])), 115, max_lines=4)
    below_title = 0.19 + 0.19 * len(title.splitlines())
    top = below_title + 0.17 + 0.14 * len(note.splitlines())
    figure = NotebookFigure((WIDTH, top + height))
    write(figure, 0.12, title, NAME_SIZE + 2, weight="bold")
    write(figure, below_title, note, NOTE_SIZE, color=MUTED)
    return figure, top


def paint_field(
    ax: Axes,
    cells: Cells,
    values: np.ndarray,
    extent: Extent,
    *,
    limits: tuple[float, float] | None = None,
    colours: Colormap | str = DIVERGING,
    stippled: np.ndarray | None = None,
    label: str | None = None,
    ticks: bool = True,
) -> Collection:
    """Draw a map of `values` on any axes, with coasts, dots on the `stippled` cells, and a colour bar.

    `limits` default to the largest size of a value, on both sides of zero. A `label` asks for the bar.
    """
    if limits is None:
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
        limits = -largest, largest
    draw_map(ax, extent, ticks)
    painted = cells.paint(ax, values, cmap=colours, norm=Normalize(*limits))
    if stippled is not None:
        cells.stipple(ax, stippled)
    if label is not None:
        colour_bar(ax.inset_axes((1.02, 0, 0.02, 1)), painted, label)
    return painted


def colour_bar(ax: Axes, painted: ScalarMappable, label: str, whole_numbers: bool = False) -> Colorbar:
    """Fill `ax` with the key to some colours. Its ends are pointed where values lie beyond them."""
    values, norm = painted.get_array(), painted.norm
    under, over = (
        (False, False) if values is None else (np.any(values < norm.vmin), np.any(values > norm.vmax))
    )
    extend = "both" if under and over else "min" if under else "max" if over else "neither"
    ticks = MaxNLocator(4, integer=whole_numbers, min_n_ticks=1)
    bar = ax.figure.colorbar(painted, ax, ticks=ticks, extend=extend)
    bar.set_label(label, size=NOTE_SIZE, **LITERAL)
    ax.tick_params(labelsize=NOTE_SIZE, length=2.5, width=0.6)
    ax.minorticks_off()
    ax.spines[:].set_linewidth(0.6)
    return bar


def fitted_size(extent: Extent, width: float, height: float) -> tuple[float, float]:
    """The largest map of an extent within a box."""
    west, east, south, north = extent
    shape = (north - south) * stretch(extent) / (east - west)
    return min(width, height / shape), min(width * shape, height)


def place_axes(figure: Figure, left: float, down: float, width: float, height: float) -> Axes:
    """New axes, whose top left corner is `left` and `down` from the page's."""
    full = figure.get_figheight()
    return figure.add_axes((left / WIDTH, 1 - (down + height) / full, width / WIDTH, height / full))


def write(figure: Figure, down: float, text: str, size: float, **style: Any) -> None:
    """Text at the left margin, shown as it is spelled."""
    figure.text(
        LEFT / WIDTH, 1 - down / figure.get_figheight(), text, size=size, va="top", **style, **LITERAL
    )
