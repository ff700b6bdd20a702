"""Choose a figure, and the variables that it shows."""

from __future__ import annotations

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaldask.discovery.figures.graph import draw_graph, graph_sheet
from causaldask.discovery.figures.lags import lags_sheet
from causaldask.discovery.figures.matrix import matrix_sheet
from causaldask.discovery.figures.positions import fit_figure, framed, places_of
from causaldask.discovery.figures.votes import votes_sheet
from causaldask.discovery.knowledge import index_of
from causaldask.options.figures import FigureOptions

SHEETS = {"graph": graph_sheet, "lags": lags_sheet, "matrix": matrix_sheet, "votes": votes_sheet}
READABLE_VARIABLES, READABLE_LINKS = 20, 40


def plot(dataset: xr.Dataset, options: FigureOptions, ax: Axes | None = None) -> Figure:
    names = list(dataset["cause"].values)
    if options.only:
        chosen = list(dict.fromkeys(index_of(names, name) for name in options.only))
        dataset = dataset.isel(cause=chosen, effect=chosen)
    if options.positions is not None:
        places, is_geographic = places_of(options.positions, names)
        shown = [places[name] for name in dataset["cause"].values if name in places]
        frame = framed(np.array(shown or [np.zeros(2)]), is_geographic, ax)
        draw_graph(frame, dataset, places)
        if ax is None:
            fit_figure(frame)
        return frame.figure.figure
    return SHEETS[options.kind or ("graph" if arrows_are_readable(dataset) else "matrix")](dataset).figure(ax)


def arrows_are_readable(dataset: xr.Dataset) -> bool:
    links = dataset["edge"].values.sum() + dataset["undirected"].values.sum() // 2
    return bool(dataset.sizes["cause"] <= READABLE_VARIABLES and links <= READABLE_LINKS)
