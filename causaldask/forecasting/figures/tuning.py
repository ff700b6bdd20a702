"""The figure of a sweep."""

from __future__ import annotations

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causaldask.output import style

_HEURISTICS = {
    "top-half": (style.POSITIVE, "o"),
    "weighted": (style.NEGATIVE, "^"),
    "equal": (style.UNSIGNED, "s"),
}
_KINDS = {"network": "o", "forest": "^", "tree": "s", "linear": "x"}


def draw_tuning(
    target: str, table: pd.DataFrame, blocks: pd.DataFrame, references: pd.DataFrame, choice: pd.Series
) -> Figure:
    """The tables are those of a Tuning, and `choice` is its recommended row."""
    figure = style.NotebookFigure((9, 3.8), layout="constrained")
    sweep, errors = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw_sweep(sweep, target, table, references, choice)
    _draw_errors(errors, blocks)
    for axes in (sweep, errors):
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=style.NOTE_SIZE)
        axes.ticklabel_format(useOffset=False)
        axes.legend(fontsize=style.NOTE_SIZE, frameon=False, ncols=3, loc=(0, 1.01), columnspacing=1.2)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set(fontsize=style.NAME_SIZE, **style.LITERAL)
    return figure


def _draw_sweep(
    axes: Axes, target: str, table: pd.DataFrame, references: pd.DataFrame, choice: pd.Series
) -> None:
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
    if "forest" in references.index:
        forest = references.loc["forest"]
        label = f"one forest ({forest['seconds']:.3g} s)"
        axes.axhline(forest["rmse"], color=style.MUTED, lw=1, ls="--", label=label)
    axes.margins(0.12)
    axes.set(xlabel="Processor seconds to train and predict", ylabel=f"Held-out RMSE of {target}")


def _draw_errors(axes: Axes, blocks: pd.DataFrame) -> None:
    for kind, rows in blocks.groupby("model"):
        axes.plot(
            rows["cv_rmse"], rows["test_rmse"], _KINDS[kind], color=style.INK, mfc="none", ms=5, label=kind
        )
    middle = blocks["cv_rmse"].median()
    axes.axline((middle, middle), slope=1, color=style.FAINT, lw=1, zorder=0)
    axes.set(
        xlabel=f"Cross-validated RMSE (correlation {blocks[['cv_rmse', 'test_rmse']].corr().iloc[0, 1]:.2f})",
        ylabel="Held-out RMSE of each model",
    )
