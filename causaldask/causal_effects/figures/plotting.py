"""Choose a figure of effects, and lay out its panels."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import xarray as xr
from matplotlib.figure import Figure

from causaldask.causal_effects import tables
from causaldask.causal_effects.figures.curves import draw_by_lag, draw_by_push
from causaldask.causal_effects.figures.paths import plot_paths
from causaldask.output.style import LITERAL, MUTED, NOTE_SIZE, NotebookFigure

MOST_PANELS = 12
PANEL, SINGLE_PANEL = (3.0, 2.2), (4.8, 3.4)  # inches


def plot(dataset: xr.Dataset, kind: str | None, through: Sequence[str]) -> Figure:
    """A panel for each of the strongest pairs, or the paths."""
    if kind == "paths":
        return plot_paths(dataset)
    peaks = tables.peaks(dataset)
    pairs = list(peaks.head(MOST_PANELS).itertuples())
    columns = len(pairs) if len(pairs) <= 3 else 2 if len(pairs) == 4 else 3
    rows, (width, height) = ceil(len(pairs) / columns), PANEL if len(pairs) > 1 else SINGLE_PANEL
    if kind is None and len(pairs) == 1:
        beside, tall = plot_paths(dataset).get_size_inches()
        figure = NotebookFigure((width + beside, max(height, tall)), facecolor="white", layout="constrained")
        *panels, paths = figure.subplots(1, 2, width_ratios=[width - 0.6, beside])
        plot_paths(dataset, paths)
    else:
        figure = NotebookFigure(
            (width * columns, height * rows + 0.3), facecolor="white", layout="constrained"
        )
        panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(pairs))]
    for ax, pair in zip(panels, pairs, strict=True):
        if kind == "push":
            draw_by_push(ax, dataset, pair.cause, pair.effect)
        else:
            draw_by_lag(ax, dataset, pair.cause, pair.effect, kind or "total", through)
    entries = {
        label: line for ax in panels for line, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    key = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=3, frameon=False, fontsize=NOTE_SIZE
    )
    for label in key.get_texts():
        label.set(**LITERAL)
    if len(peaks) > len(pairs):
        figure.suptitle(f"The strongest {len(pairs)} of {len(peaks):,} pairs", size=NOTE_SIZE, color=MUTED)
    return figure
