"""Where a user wants the nodes, such as at their stations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, BboxTransformFrom

from causaldask.discovery.truth import read_named_table, spelt_as
from causaldask.errors import InputError
from causaldask.output.style import FAINT, MUTED, NOTE_SIZE, NotebookFigure

ACROSS, UP = ("lon", "longitude", "x"), ("lat", "latitude", "y")
NAMING = ("variable", "name", "station")
WIDTH = 7.0


def places_of(positions: Any, variables: Sequence[str]) -> tuple[dict[str, np.ndarray], bool]:
    """Each variable's (x, y), as far as `positions` has it, and whether these are longitude and latitude."""
    is_geographic = False
    if isinstance(positions, str):
        positions = read_named_table(positions, {*ACROSS, *UP})
    if isinstance(positions, pd.DataFrame):
        positions, is_geographic = _from_table(positions.rename(columns=lambda name: str(name).lower()))
    named = positions.items() if hasattr(positions, "items") else zip(variables, positions, strict=False)
    places = {spelt_as(str(name), variables): place for name, place in named}
    return {name: _point(name, places[name]) for name in variables if name in places}, is_geographic


def framed(points: np.ndarray, is_geographic: bool, ax: Axes | None) -> Axes:
    """Axes that hold the points. Those that show something already, such as a map, are left as they are."""
    if ax is not None and (ax.has_data() or not ax.get_autoscale_on()):
        return ax
    low, high = points.min(axis=0), points.max(axis=0)
    # A degree of longitude is shorter than one of latitude.
    aspect = 1 / max(np.cos(np.radians((low[1] + high[1]) / 2)), 0.2) if is_geographic else 1
    spans = (high - low) * (1, aspect)
    spans = np.maximum(spans, 0.4 * (spans.max() or 1)) + 0.25 * (spans.max() or 1)
    if ax is None:
        figure = NotebookFigure(tuple(WIDTH * spans / spans.max()))
        figure.set_layout_engine("none")
        ax = figure.add_axes((0, 0, 1, 1))
        ax.tick_params(labelsize=NOTE_SIZE, colors=MUTED)
        ax.spines[:].set_color(FAINT)
    across, up = ((low + high) / 2 + np.outer((-0.5, 0.5), spans / (1, aspect))).T
    ax.set(xlim=across, ylim=up, aspect=aspect)
    if is_geographic:
        ax.xaxis.set_major_formatter("{x:g}°E")
        ax.yaxis.set_major_formatter("{x:g}°N")
    return ax


def fit_figure(ax: Axes) -> None:
    """Widen the figure to all that `ax` shows, its key included, and keep the size of `ax`."""
    figure = ax.figure.figure
    inner, outer = ax.bbox.frozen(), Bbox(np.array(ax.get_tightbbox())).padded(0.1 * figure.dpi)
    figure.set_size_inches(outer.width / figure.dpi, outer.height / figure.dpi)
    ax.set_position(inner.transformed(BboxTransformFrom(outer)))


def _from_table(table: pd.DataFrame) -> tuple[dict[Any, Any], bool]:
    """The names are in a column of their own, or else in the index or the first column."""
    across, up = (next((name for name in names if name in table), None) for names in (ACROSS, UP))
    if not (across and up):
        raise InputError(f"positions needs the columns lon and lat, or x and y, but has {list(table)}")
    first = [table.columns[0]] * (isinstance(table.index, pd.RangeIndex) or table.index.dtype.kind == "i")
    naming = next((name for name in (*NAMING, *first) if name in table and name not in (across, up)), None)
    names = table.index if naming is None else table[naming]
    return dict(zip(names, table[[across, up]].to_numpy().tolist(), strict=True)), up != "y"


def _point(name: str, place: Any) -> np.ndarray:
    try:
        point = np.array(
            [str(value).replace(",", ".").replace("\N{MINUS SIGN}", "-") for value in place], float
        )
        if point.shape == (2,) and np.isfinite(point).all():
            return point
    except (TypeError, ValueError):
        pass
    raise InputError(f"the position of {name!r} must be two numbers, not {place!r}")
