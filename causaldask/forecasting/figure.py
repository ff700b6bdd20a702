"""The figure of a sweep."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaldask.output import style

if TYPE_CHECKING:
    from causaldask.forecasting.tuning_result import Tuning

_HEURISTICS = {
    "top-half": (style.POSITIVE, "o"),
    "weighted": (style.NEGATIVE, "^"),
    "equal": (style.UNSIGNED, "s"),
}
_KINDS = {"network": "o", "forest": "^", "tree": "s", "linear": "x"}


def draw_tuning(tuning: Tuning, choice: pd.Series) -> Figure:
    figure = style.NotebookFigure((9, 3.8), layout="constrained")
    sweep, errors = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw_sweep(sweep, tuning, choice)
    _draw_errors(errors, tuning)
    for axes in (sweep, errors):
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=style.NOTE_SIZE)
        axes.ticklabel_format(useOffset=False)
        axes.legend(fontsize=style.NOTE_SIZE, frameon=False, ncols=3, loc=(0, 1.01), columnspacing=1.2)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set(fontsize=style.NAME_SIZE, **style.LITERAL)
    return figure


def _draw_sweep(axes: Axes, tuning: Tuning, choice: pd.Series) -> None:
    table = tuning.table
    for name, rows in table.groupby("heuristic", sort=False):
        colour, marker = _HEURISTICS[name]
        axes.plot(rows["seconds"], rows["rmse"], marker, color=colour, ms=5, label=name)
    # The heuristics of one size share their models: a line joins them, under one label.
    for size, rows in table.sort_values("rmse").groupby("block_size"):
        axes.plot(rows["seconds"], rows["rmse"], color=style.FAINT, lw=1, zorder=0)
        top = rows["seconds"].iloc[-1], rows["rmse"].iloc[-1]
        text = f"{int(size):,} rows" if size.isdecimal() else size
        axes.annotate(text, top, (0, 8), textcoords="offset points", ha="center", fontsize=style.NOTE_SIZE)
    axes.plot(choice["seconds"], choice["rmse"], "o", ms=12, mfc="none", mec=style.INK, label="recommended")
    if "forest" in tuning.references.index:
        forest = tuning.references.loc["forest"]
        label = f"one forest ({forest['seconds']:.3g} s)"
        axes.axhline(forest["rmse"], color=style.MUTED, lw=1, ls="--", label=label)
    axes.margins(0.12)
    axes.set(xlabel="Processor seconds to train and predict", ylabel=f"Held-out RMSE of {tuning.target}")


def _draw_errors(axes: Axes, tuning: Tuning) -> None:
    for kind, rows in tuning.blocks.groupby("model"):
        axes.plot(
            rows["cv_rmse"], rows["test_rmse"], _KINDS[kind], color=style.INK, mfc="none", ms=5, label=kind
        )
    middle = tuning.blocks["cv_rmse"].median()
    axes.axline((middle, middle), slope=1, color=style.FAINT, lw=1, zorder=0)
    axes.set(
        xlabel=f"Cross-validated RMSE (correlation {tuning.correlation:.2f})",
        ylabel="Held-out RMSE of each model",
    )
