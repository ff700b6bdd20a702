"""Choose a figure, and the variables that it shows."""

from __future__ import annotations

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaldask.discovery.figures.graph import graph_sheet
from causaldask.discovery.figures.lags import lags_sheet
from causaldask.discovery.figures.matrix import matrix_sheet
from causaldask.discovery.figures.votes import votes_sheet
from causaldask.ensemble.question import position
from causaldask.options.figures import FigureOptions

SHEETS = {"graph": graph_sheet, "lags": lags_sheet, "matrix": matrix_sheet, "votes": votes_sheet}
READABLE_VARIABLES, READABLE_LINKS = 20, 40


def plot(dataset: xr.Dataset, options: FigureOptions, ax: Axes | None = None) -> Figure:
    if options.only:
        names = tuple(dataset["cause"].values)
        places = (position(names, name) for name in options.only)
        chosen = list(dict.fromkeys(at for at in places if isinstance(at, int))) or slice(None)
        dataset = dataset.isel(cause=chosen, effect=chosen)
    return SHEETS[options.kind or ("graph" if arrows_are_readable(dataset) else "matrix")](dataset).figure(ax)


def arrows_are_readable(dataset: xr.Dataset) -> bool:
    links = dataset["edge"].values.sum() + dataset["undirected"].values.sum() // 2
    return bool(dataset.sizes["cause"] <= READABLE_VARIABLES and links <= READABLE_LINKS)
