"""The figure of modes: their graph on the map, above their patterns. Lengths are in inches."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from causaldask.discovery.figures.graph import draw_graph
from causaldask.output.style import DIVERGING, LITERAL, NOTE_SIZE
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import Extent, draw_map, stretch
from causaldask.spatial.figures.page import (
    LEFT,
    MAP_WIDTH,
    WIDTH,
    colour_bar,
    fitted_size,
    place_axes,
    titled_figure,
)

if TYPE_CHECKING:
    from causaldask.spatial.modes.result import Modes

MOST_PATTERNS = 24


def modes_figure(modes: Modes) -> Figure:
    patterns, cells = modes.patterns.values, Cells.of(modes.dataset, modes.patterns.dims[1:])
    relative = patterns / np.nanmax(np.abs(patterns).reshape(len(patterns), -1), axis=1).reshape(
        -1, *[1] * (patterns.ndim - 1)
    )
    extent = cells.extent(np.isfinite(patterns[0]), np.max(relative**2, axis=0))
    shown, columns = min(len(patterns), MOST_PATTERNS), 2 if fitted_size(extent, 1, 1)[1] < 0.35 else 4
    small = fitted_size(extent, (MAP_WIDTH - 0.1 * (columns - 1)) / columns, 1.5)
    wide = _with_room(extent, 0.42)
    width, height = fitted_size(wide, MAP_WIDTH + 0.7, 4.2)
    rows = -(-shown // columns)
    below = height + 1.5 + max(rows * (small[1] + 0.25), 1.2)
    figure, top = titled_figure(modes.title, modes.period, "", below)
    down = top + height + 1.5

    ax = place_axes(figure, (WIDTH + 0.3 - width) / 2, top, width, height)
    draw_map(ax, wide)
    strongest = np.take_along_axis(relative, np.nan_to_num(np.abs(relative)).argmax(axis=0)[None], 0)[0]
    cells.paint(ax, strongest * np.abs(strongest), cmap=DIVERGING, norm=Normalize(-3, 3))
    centres = np.array([cells.centre(pattern) for pattern in patterns])
    centres[:, 0] = (centres[:, 0] - wide[0]) % 360 + wide[0]
    draw_graph(ax, modes.result, centres)

    for number, name in enumerate(modes.result.variables[:shown]):
        row, column = divmod(number, columns)
        ax = place_axes(figure, LEFT + column * (small[0] + 0.1), down + row * (small[1] + 0.25), *small)
        draw_map(ax, extent, ticks=False)
        painted = cells.paint(ax, relative[number], cmap=DIVERGING, norm=Normalize(-1, 1))
        ax.set_title(
            f"{name}: {modes.explained.values[number]:.1%}", size=NOTE_SIZE, pad=2.5, loc="left", **LITERAL
        )
    bar = place_axes(figure, LEFT + columns * (small[0] + 0.1), down, 0.1, 1.05)
    colour_bar(bar, painted, "Pattern,\nrelative to its peak", whole_numbers=True)
    return figure


def _with_room(extent: Extent, shape: float) -> Extent:
    """A narrow strip, grown until its short side is this share of its long one."""
    west, east, south, north = extent
    width, height = east - west, (north - south) * stretch(extent)
    wider, taller = max(shape * height - width, 0) / 2, max(shape * width - height, 0) / stretch(extent) / 2
    return west - wider, east + wider, max(south - taller, -90), min(north + taller, 90)
