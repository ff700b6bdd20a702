"""A comparison as a figure: the skill of each graph, the strength of each link, and F1 by pair."""

from __future__ import annotations

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causaldask.comparison import tables
from causaldask.discovery.figures.lettering import families, fitted
from causaldask.ensemble.findings import mean_of_known
from causaldask.output.style import FAINT, INK, LITERAL, MUTED, NAME_SIZE, NOTE_SIZE, PANEL, NotebookFigure

# After Okabe and Ito. More graphs than colours are all drawn in the first.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MOST_LINKS, MOST_NAMES, MOST_NUMBERED = 25, 60, 16
ROW, MARGIN = 0.24, 1.5  # in inches: a named row, and the titles, axis and key around the rows


def draw(dataset: xr.Dataset, reference: str, settings: Mapping[str, Any], kind: str) -> Figure:
    graphs, links = dataset.sizes["graph"], min(dataset.sizes["link"], MOST_LINKS)
    if kind == "matrix":
        side = float(np.clip(0.42 * graphs, 2.2, 9))
        figure = NotebookFigure((side + 2.6, side + 1.5), layout="constrained")
        _draw_matrix(figure.add_subplot(), dataset["f1"].to_pandas())
        return figure
    # Each graph that has a colour has a line of its own within a link's row.
    link_row = ROW * (max(1, 0.3 * graphs) if graphs - 1 <= len(COLOURS) else 1)
    heights = {"skill": 0.8 * ROW * min(graphs, MOST_NAMES), "links": link_row * max(links, 2)}
    panels = {name: height for name, height in heights.items() if kind in (name, "summary")}
    figure = NotebookFigure(
        (6.8, sum(panels.values()) + 0.75 * MARGIN * len(panels) + 0.3), layout="constrained"
    )
    axes = figure.subplot_mosaic([[name] for name in panels], height_ratios=list(panels.values()))
    if "skill" in axes:
        _draw_skill(axes["skill"], tables.skill(dataset, reference, settings["alpha"]), reference)
    if "links" in axes:
        _draw_links(axes["links"], dataset, reference, settings["alpha"])
    return figure


def _draw_skill(ax: Axes, table: pd.DataFrame, reference: str) -> None:
    table = table.sort_values("f1", ascending=False, kind="stable")
    rows = np.arange(len(table))
    ax.barh(rows, table["f1"], 0.7, color=FAINT, label="F1")
    for score, marker in (("precision", "o"), ("recall", "|")):
        ax.plot(table[score], rows, marker, color=INK, mfc="none", ms=5.5, label=score, clip_on=False)
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5))
    _dress(ax, f"Skill against {fitted([reference], 40)[0]}", "Score", fitted(table["graph"], 32))
    _legend(ax, ax.get_legend_handles_labels()[0])


def _draw_links(ax: Axes, dataset: xr.Dataset, reference: str, alpha: float) -> None:
    shown = dataset.isel(link=_leading_links(dataset, reference))
    known, others, rows = (
        shown.sel(graph=reference),
        shown.drop_sel(graph=reference),
        np.arange(shown.sizes["link"]),
    )
    count = others.sizes["graph"]
    is_few = count <= len(COLOURS)
    ax.axvline(0, color=MUTED, linewidth=0.6)
    ax.barh(rows, known["high"] - known["low"], 0.84, known["low"], color="#E2E2E2")
    ax.vlines(known["strength"], rows - 0.42, rows + 0.42, np.where(known["kept"], INK, "#A0A0A0").tolist())
    heights = rows + (0.7 * (np.arange(count) + 0.5) / count - 0.35)[:, None]
    inks: Any = np.array(COLOURS[:count] if is_few else COLOURS[:1] * count)[:, None].repeat(
        len(rows), axis=1
    )
    if is_few:
        ax.hlines(
            heights.ravel(), others["low"].values.ravel(), others["high"].values.ravel(), inks.ravel(), lw=0.8
        )
    differs, fills = others["q_value"].values <= alpha, np.where(others["kept"], inks, "white")
    for marker, chosen in (("o", ~differs), ("D", differs)):
        points = others["strength"].values[chosen], heights[chosen]
        ax.scatter(
            *points,
            16 if is_few else 10,
            fills[chosen].tolist(),
            marker=marker,
            edgecolors=inks[chosen],
            lw=0.7,
            zorder=3,
        )
    ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    ax.use_sticky_edges = False

    left_out = f": {len(rows)} of {dataset.sizes['link']:,}" if len(rows) < dataset.sizes["link"] else ""
    _dress(
        ax,
        f"Links{left_out}" if len(rows) else "No graph has a link",
        "Strength, with its 95% interval",
        _link_names(shown),
    )
    names = fitted(others["graph"].values, 22) if is_few else [f"{count:,} other graphs"]
    key = [(fitted([reference], 22)[0], "|", INK, INK)]
    key += [(name, "o", ink, ink) for name, ink in zip(names, COLOURS, strict=False)]
    key += [("not in its graph", "o", MUTED, "white"), ("strength differs", "D", MUTED, MUTED)]
    _legend(
        ax,
        [
            Line2D([], [], label=text, marker=mark, ls="", ms=5, mec=edge, mfc=fill)
            for text, mark, edge, fill in key
        ],
    )


def _leading_links(dataset: xr.Dataset, reference: str) -> np.ndarray:
    """The reference's links, strongest first, then those that most other graphs have."""
    kept, known = dataset["kept"].values, dataset.sel(graph=reference)
    sizes = np.nan_to_num(mean_of_known(np.where(kept, np.abs(dataset["strength"].values), np.nan)))
    first = np.where(known["kept"], 1 + np.nan_to_num(np.abs(known["strength"].values)), 0)
    return np.lexsort((-sizes, -kept.sum(axis=0), -first))[:MOST_LINKS]


def _link_names(shown: xr.Dataset) -> list[str]:
    causes, effects, lags = (shown[name].values for name in ("cause", "effect", "lag"))
    variables = sorted({*causes, *effects})
    short = dict(zip(variables, fitted(variables, 18), strict=True))
    arrows = np.where((shown["kept"] & ~shown["undirected"]).any("graph"), "→", "\N{EN DASH}")
    return [
        f"{short[cause]} {arrow} {short[effect]}, lag {lag}"
        for cause, arrow, effect, lag in zip(causes, arrows, effects, lags, strict=True)
    ]


def _draw_matrix(ax: Axes, f1: pd.DataFrame) -> None:
    image = ax.imshow(f1, vmin=0, vmax=1, cmap="Blues", interpolation="nearest")
    names, every = fitted(f1.index, 24), ceil(len(f1) / MOST_NAMES)
    _dress(ax, "F1 score of every two graphs", "", names)
    ax.set_xticks(range(0, len(f1), every), names[::every], rotation=90, family=list(families()), **LITERAL)
    ax.set_facecolor(PANEL)
    ax.figure.colorbar(image, ax=ax, shrink=0.7).ax.tick_params(labelsize=NOTE_SIZE)
    for (row, column), score in np.ndenumerate(f1.to_numpy() if len(f1) <= MOST_NUMBERED else []):
        if not np.isnan(score):
            ink = "white" if score > 0.6 else INK
            ax.text(column, row, f"{score:.2f}", size=NOTE_SIZE, ha="center", va="center", color=ink)


def _dress(ax: Axes, title: str, measure: str, names: list[str]) -> None:
    every = max(ceil(len(names) / MOST_NAMES), 1)
    ax.set_yticks(range(0, len(names), every), names[::every], family=list(families()), **LITERAL)
    ax.set_title(title, size=NAME_SIZE, loc="left", **LITERAL)
    ax.set_xlabel(measure, size=NOTE_SIZE + 0.5)
    ax.tick_params(labelsize=NOTE_SIZE + 0.5, color=FAINT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(FAINT)


def _legend(ax: Axes, handles: list[Any]) -> None:
    labels = [handle.get_label() for handle in handles]
    legend = ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=NOTE_SIZE
    )
    for text in legend.get_texts():
        text.set(family=list(families()), **LITERAL)
