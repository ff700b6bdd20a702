"""The figure of a network: the teleconnections on a map, above each field's flow. Lengths are in inches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch

from causaldask.output.style import DIVERGING, INK, LITERAL, NAME_SIZE, NOTE_SIZE
from causaldask.spatial.figures.cells import Cells
from causaldask.spatial.figures.coasts import NO_DATA, Extent, draw_map
from causaldask.spatial.figures.page import (
    LEFT,
    MAP_WIDTH,
    colour_bar,
    fitted_size,
    paint_field,
    place_axes,
    titled_figure,
)
from causaldask.spatial.network.columns import DIM, suffixes

if TYPE_CHECKING:
    from causaldask.spatial.network.result import Network

MOST_ARROWS = 30
_PATCH_COLOURS = {"source": "#7FCDB6", "target": "#F0E442"}
_PERSISTENCE = ListedColormap(np.linspace([1, 1, 1], [0.66, 0.6, 0.85], 64))
_FLOW_ARROWS_ACROSS = 40
_BEND = 0.18  # of an arrow's length, to its right: links in opposite directions stay apart
_KEY_ROOM = 0.3


def network_figure(network: Network) -> Figure:
    dataset, endings = network.dataset, suffixes(network.fields)
    grids = [Cells.of(dataset, dataset[f"flow_east{ending}"].dims) for ending in endings]
    used = [dataset[f"flow_east{ending}"].notnull().values for ending in endings]
    table = network.teleconnections[:MOST_ARROWS]
    masks: list[dict[str, Any]] = [
        {end: dataset[end + ending].values[:MOST_ARROWS].any(axis=0) for end in _PATCH_COLOURS}
        for ending in endings
    ]
    extent = _shared_extent(grids, used, [own["source"] | own["target"] for own in masks])
    width, height = fitted_size(extent, MAP_WIDTH, 3.3)
    row, left = max(height, 1.0) + 0.6, LEFT + (MAP_WIDTH - width) / 2
    note = network.summary + f". The {MOST_ARROWS} surest are drawn" * (dataset.sizes[DIM] > MOST_ARROWS)
    figure, top = titled_figure(network.title, network.period, note, row * (1 + len(grids)) + _KEY_ROOM)

    def panel(down: float, title: str) -> tuple[Axes, Axes]:
        ax = place_axes(figure, left, down + 0.15 + (row - 0.6 - height) / 2, width, height)
        ax.set_title(title, size=NAME_SIZE, loc="left", pad=4, **LITERAL)
        return ax, place_axes(figure, left + width + 0.1, down + 0.15, 0.1, row - 0.6)

    ax, bar = panel(top, "Teleconnections")
    draw_map(ax, extent)
    for cells, own in zip(grids, used, strict=True):
        _fill(ax, cells, own, "white")
    for cells, ends in zip(grids, masks, strict=True):
        for end, colour in _PATCH_COLOURS.items():
            _fill(ax, cells, ends[end], colour, alpha=0.7)
    colour_bar(bar, _draw_links(ax, table), "Strength\n(partial correlation)")
    _draw_key(figure, top + row, network.recorded("step"))

    for number, (name, ending, cells) in enumerate(zip(network.fields, endings, grids, strict=True)):
        ax, bar = panel(top + _KEY_ROOM + row * (number + 1), f"Local flow of {name:.40}")
        east, north, kept = (
            dataset[own + ending].values for own in ("flow_east", "flow_north", "persistence")
        )
        painted = paint_field(ax, cells, kept, extent, limits=(0, 1), colours=_PERSISTENCE)
        colour_bar(bar, painted, "Persistence\n(share kept in a step)")
        _draw_flow(ax, cells, east, north)
    return figure


def _shared_extent(grids: list[Cells], used: list[np.ndarray], patches: list[np.ndarray]) -> Extent:
    west, east, south, north = np.array(
        [cells.extent(*own) for cells, *own in zip(grids, used, patches, strict=True)]
    ).T
    # Try each field's western edge as the map's, and keep the narrowest map.
    widths = ((west - west[:, None]) % 360 + east - west).max(axis=1)
    return west[widths.argmin()], west[widths.argmin()] + min(widths.min(), 360), south.min(), north.max()


def _fill(ax: Axes, cells: Cells, mask: np.ndarray, colour: str, alpha: float = 1.0) -> None:
    cells.paint(ax, np.where(mask, 0.0, np.nan), cmap=ListedColormap([colour]), alpha=alpha)


def _draw_links(ax: Axes, table: pd.DataFrame) -> ScalarMappable:
    limit = np.abs(table["strength"].to_numpy()).max(initial=0.1)
    colours, west = ScalarMappable(Normalize(-limit, limit), DIVERGING), ax.get_xlim()[0]
    for link in table[::-1].to_dict("records"):
        start, end = (
            np.array([(link[f"{own}_lon"] - west) % 360 + west, link[f"{own}_lat"]]) for own in ("from", "to")
        )
        east, north = end - start
        # An arrow that would bend out of the map bends the other way.
        for bend in (_BEND, -_BEND, 0):
            middle = (start + end) / 2 + bend / 2 * np.array(
                [north * ax.get_aspect(), -east / ax.get_aspect()]
            )
            if ax.viewLim.contains(*middle):
                break
        colour = colours.to_rgba(link["strength"])
        arrow = FancyArrowPatch(
            tuple(start), tuple(end), arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}", mutation_scale=10
        )
        arrow.set(color=colour, linewidth=1.3, zorder=3)
        ax.add_patch(arrow)
        box = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": colour, "linewidth": 0.6}
        ax.text(
            middle[0],
            middle[1],
            str(link["lag"]),
            size=NOTE_SIZE - 1,
            ha="center",
            va="center",
            bbox=box,
            zorder=4,
        )
    return colours


def _draw_key(figure: Figure, down: float, step: str) -> None:
    lag = Line2D([], [], color=INK, marker="o", markerfacecolor="white", label=f"Lag, in steps of {step}")
    handles = [Patch(color=colour, label=end.capitalize()) for end, colour in _PATCH_COLOURS.items()]
    handles.append(Patch(color=NO_DATA, label="No data"))
    place = 0.5, 1 - (down - 0.15) / figure.get_figheight()
    figure.legend(
        handles=[*handles, lag],
        loc="upper center",
        bbox_to_anchor=place,
        ncols=4,
        frameon=False,
        fontsize=NOTE_SIZE,
    )


def _draw_flow(ax: Axes, cells: Cells, east: np.ndarray, north: np.ndarray) -> None:
    """An arrow for the mean flow in each square of the map."""
    (west, right), (south, top), stretch = ax.get_xlim(), ax.get_ylim(), float(ax.get_aspect())
    known, side = np.isfinite(east), max(right - west, (top - south) * stretch) / _FLOW_ARROWS_ACROSS
    x, y = (cells.longitude[known] - west) % 360 + west, cells.latitude[known]
    squares = [(x - west) // side, (y - south) * stretch // side]
    means = pd.DataFrame({"x": x, "y": y, "u": east[known], "v": north[known]}).groupby(squares).mean()
    room = max(side, np.sqrt((right - west) * (top - south) / len(means)) / 1.5)
    # A flow that is next to nothing stays small.
    fast = float(f"{max(np.quantile(np.hypot(means['u'], means['v']), 0.95), room / 50):.1g}")
    arrows = ax.quiver(
        *means.to_numpy().T,
        angles="xy",
        scale_units="xy",
        scale=fast / room,
        pivot="middle",
        color=INK,
        width=0.002,
        zorder=2,
    )
    label, inches = f"{fast:g}° per step", ax.bbox.height / ax.figure.dpi
    ax.quiverkey(
        arrows, 0.97, 1 + 0.1 / inches, fast, label, labelpos="W", fontproperties={"size": NOTE_SIZE}
    )
