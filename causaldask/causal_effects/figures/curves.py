"""One pair's response, against the lag or against the size of the push."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from causaldask.causal_effects import tables
from causaldask.causal_effects.doubts import IDENTIFIED, STATUSES, UNTESTED
from causaldask.causal_effects.labelling import interval_names
from causaldask.causal_effects.text import push_in_words, unit_of
from causaldask.discovery.figures.lettering import fitted
from causaldask.output.style import FAINT, INK, LITERAL, MUTED, NAME_SIZE, NOTE_SIZE
from causaldask.wording import listed

MEDIATED = "#009E73"  # Okabe and Ito's green: orange and blue stand for signs in the paths beside it
MOST_MARKERS = 25


def draw_by_lag(
    ax: Axes, dataset: xr.Dataset, cause: str, effect: str, quantity: str, through: Sequence[str]
) -> None:
    pair, lags = dataset.sel(cause=cause, effect=effect), dataset["lag"].values
    curves = {quantity: (f"{quantity} effect, with 95% interval", INK, "-")}
    if quantity == "total" and through:
        curves["mediated"] = (f"through {listed(fitted(through, 18), 3)}", MEDIATED, "--")
    for name, (label, colour, style) in curves.items():
        low, high = (pair[end].values for end in interval_names(name))
        marker = "o" if len(lags) <= MOST_MARKERS else ""
        ax.plot(lags, pair[name].values, style, color=colour, label=label, marker=marker, ms=2.5, lw=1.3)
        if len(lags) > 1:
            ax.fill_between(lags, low, high, color=colour, alpha=0.15, lw=0)
        else:
            ax.vlines(lags, low, high, color=colour, alpha=0.3, lw=8)
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    ax.set_xlim(-0.3, lags[-1] + 0.3)
    response = f"{unit_of(dataset, effect) or 'change'} {push_in_words(dataset, cause)}"
    _frame(ax, pair, dataset["lag"].attrs["long_name"], response)


def draw_by_push(ax: Axes, dataset: xr.Dataset, cause: str, effect: str) -> None:
    """At the lag of the largest response to any push."""
    pair = dataset.sel(cause=[cause], effect=[effect])
    sizes, values = tables.push_sizes(pair)[0], tables.totals_by_push(pair)[:, 0, 0]
    lag, middle = np.nan_to_num(np.abs(values[0])).max(axis=1).argmax(), len(sizes) // 2
    sizes, (totals, low, high) = np.insert(sizes, middle, 0), np.insert(values[:, lag], middle, 0, axis=1)
    ax.plot(sizes, totals, color=INK, label="total effect, with 95% interval", marker="o", ms=2.5, lw=1.3)
    ax.fill_between(sizes, low, high, color=INK, alpha=0.15, lw=0)
    slope = totals @ sizes / (sizes @ sizes)
    ax.plot(sizes, slope * sizes, ":", color=MUTED, label="in proportion to the push", lw=1)
    push, change = (
        f" ({unit})" * bool(unit) for unit in (unit_of(dataset, name) for name in (cause, effect))
    )
    _frame(ax, pair.isel(cause=0, effect=0), f"push{push}", f"change at lag {lag}{change}")


def _frame(ax: Axes, pair: xr.Dataset, across: str, up: str) -> None:
    cause, effect = (fitted([str(pair[end].item())], 18)[0] for end in ("cause", "effect"))
    status = int(pair["status"])
    doubt = (
        "" if status == IDENTIFIED else "\n" + "not identified: " * (status != UNTESTED) + STATUSES[status]
    )
    ax.set_title(f"{cause} → {effect}{doubt}", size=NAME_SIZE, **LITERAL)
    ax.set_xlabel(across, size=NOTE_SIZE + 0.5, **LITERAL)
    ax.set_ylabel(fitted([up], 28, 2)[0], size=NOTE_SIZE + 0.5, **LITERAL)
    ax.axhline(0, color=FAINT, lw=0.8, zorder=0)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=NOTE_SIZE)
    ax.ticklabel_format(axis="both", scilimits=(-3, 4))
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(NOTE_SIZE)
