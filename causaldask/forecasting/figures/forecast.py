"""The figure of a forecast: its plume, and its skill by lead."""

from __future__ import annotations

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from causaldask.forecasting.models.intervals import COVERAGE
from causaldask.output import style

_LINES = {
    "ensemble": (style.POSITIVE, "-", "o"),
    "damped persistence": (style.NEGATIVE, "-", "s"),
    "persistence": (style.NEGATIVE, ":", "^"),
    "climatology": (style.UNSIGNED, "--", "x"),
}
_MEASURES = {
    "rmse": "RMSE",
    "correlation": "Anomaly correlation",
    "coverage": "Interval coverage",
    "accuracy": "Accuracy",
}
_MOST_MARKED = 24


def draw_forecast(title: str, steps: pd.DataFrame, skill: pd.DataFrame, units: str, step: str) -> Figure:
    """`steps` has the last steps of one member's record and then its future, and `skill` is by lead."""
    measures = [name for name in _MEASURES if name in skill and skill[name].notna().any()]
    figure = style.NotebookFigure((7.2, 5.4 if measures else 3.2), layout="constrained")
    figure.suptitle(textwrap.shorten(title, 80), size=style.NAME_SIZE + 2, weight="bold", **style.LITERAL)
    ratios = [6, 5] if measures else [1]
    top, *bottom = figure.subfigures(len(ratios), height_ratios=ratios, squeeze=False)[:, 0]
    _draw_plume(top.subplots(), steps, units)
    for part in bottom:
        panels = part.subplots(1, len(measures), squeeze=False)[0]
        for axes, measure in zip(panels, measures, strict=True):
            _draw_skill(axes, skill, measure, units)
            axes.set_xlabel(f"Lead (steps of {step})")
        handles, labels = panels[0].get_legend_handles_labels()
        part.legend(
            handles, labels, loc="outside lower center", ncols=4, fontsize=style.NOTE_SIZE, frameon=False
        )
        part.suptitle(f"Skill on {skill['rows'].max():,} held-out steps", size=style.NAME_SIZE)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=style.NOTE_SIZE)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set(fontsize=style.NOTE_SIZE + 0.5, **style.LITERAL)
    return figure


def _draw_plume(axes: Axes, steps: pd.DataFrame, units: str) -> None:
    x = _time_axis(axes, steps["time" if "time" in steps else "row"])
    chances = [name for name in steps if name.startswith("p(")]
    if chances:
        for name in chances:
            axes.plot(x, steps[name], marker="o", ms=2.5, lw=1, label=name)
        if (last := steps["observed"].last_valid_index()) is not None:
            axes.axvline(x[last], color=style.MUTED, ls="--", lw=0.8, label="end of the record")
        axes.set(ylim=(0, 1), ylabel="Probability")
    else:
        _draw_values(axes, x, steps)
        axes.set_ylabel(units)
        axes.ticklabel_format(axis="y", useOffset=False)
    legend = axes.legend(fontsize=style.NOTE_SIZE, frameon=False, ncols=5, loc=(0, 1.01))
    for text in legend.get_texts():
        text.set(**style.LITERAL)


def _draw_values(axes: Axes, x: np.ndarray, steps: pd.DataFrame) -> None:
    """The forecast and its band open from the last observed value."""
    axes.plot(x, steps["observed"], color=style.INK, lw=1.2, label="observed")
    if "climatology" in steps:
        axes.plot(x, steps["climatology"], color=style.MUTED, ls="--", lw=0.8, label="climatology")
    last = steps["observed"].last_valid_index()
    plume = steps.reindex(columns=["predicted", "low", "high"])
    if last is not None and last < len(x) - 1 and plume.loc[last].isna().all():
        plume.loc[last] = steps.loc[last, "observed"]
    marker = "o" if plume["predicted"].count() <= _MOST_MARKED + 1 else ""
    axes.plot(x, plume["predicted"], color=style.POSITIVE, marker=marker, ms=2.5, lw=1.5, label="forecast")
    if "low" in steps:
        band = {"color": style.POSITIVE, "alpha": 0.2, "lw": 0, "label": "90% interval"}
        axes.fill_between(x, plume["low"], plume["high"], **band)  # type: ignore[arg-type]


def _time_axis(axes: Axes, times: pd.Series) -> np.ndarray:
    """Dates of other calendars come as text, and are spaced evenly."""
    if times.dtype.kind == "M":
        axes.xaxis.set_major_locator(locator := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        axes.xaxis.get_offset_text().set_fontsize(style.NOTE_SIZE)
    if times.dtype.kind in "Mif":
        return times.to_numpy()
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: times.get(int(at), "")))
    return np.arange(len(times))


def _draw_skill(axes: Axes, skill: pd.DataFrame, measure: str, units: str) -> None:
    for name, (colour, line, marker) in _LINES.items():
        rows = skill[skill["predictor"] == name]
        if rows[measure].notna().any():
            marker = marker if len(rows) <= _MOST_MARKED else ""
            layer = 3 if name == "ensemble" else 2
            axes.plot(
                rows["lead"],
                rows[measure],
                color=colour,
                ls=line,
                marker=marker,
                ms=3,
                lw=1.2,
                label=name,
                zorder=layer,
            )
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set_ylabel(_MEASURES[measure] + f" ({units})" * (measure == "rmse" and bool(units)))
    if measure == "rmse":
        axes.set_ylim(0, 1.05 * skill["rmse"].max() or 1)
    elif measure == "coverage":
        axes.axhline(COVERAGE, color=style.FAINT, lw=1, zorder=0)
        axes.set_ylim(min(0.7, skill["coverage"].min() - 0.02), 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    else:
        axes.set_ylim(min(0, skill[measure].min() - 0.05), 1.02)
