"""A graph's tables as people read them, in a terminal or on a page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery import tables
from causaldask.output.text import p_value, percent, printable, signed, table_as_text

NO_EDGES, INTERVAL = "No directed link found.", "95% interval"
UNDIRECTED = "Linked within one time step, direction unknown"
HIDDEN = "Unrecorded drivers, whose work is not counted as edges"
FORMATS = {"p_value": p_value, **dict.fromkeys(["stability", "direction", "frequency"], percent)}
HIDDEN_FORMATS = {"strength": signed}


def graph_as_text(dataset: xr.Dataset) -> str:
    edges, undirected, hidden = tables.edges(dataset), tables.undirected(dataset), tables.hidden(dataset)
    parts = [table_as_text(shown_edges(dataset, edges), FORMATS) if len(edges) else NO_EDGES]
    if len(undirected):
        parts.append(f"{UNDIRECTED}:\n{table_as_text(shown_undirected(undirected), FORMATS)}")
    if len(hidden):
        parts.append(f"{HIDDEN}:\n{table_as_text(hidden, HIDDEN_FORMATS)}")
    return "\n\n".join(filter(None, [*parts, power(dataset)]))


def power(dataset: xr.Dataset) -> str:
    """How strong a link the run could have missed. Empty if the method does not say."""
    detectable = dataset["detectable"].to_series().dropna()
    if detectable.empty:
        return ""
    typical, worst = detectable.median(), detectable.max()
    # A variable is named where it has under half the usual information.
    exception = f" ({worst:.2g} into {printable(detectable.idxmax())})" if worst > 2**0.5 * typical else ""
    return f"Links weaker than about {typical:.2g}{exception} may have been missed."


def history_as_text(history: pd.DataFrame) -> str:
    starts = [f"{number}: {period.partition(' to ')[0]}" for number, period in enumerate(history, 1)]
    table = table_as_text(history.set_axis(starts, axis=1).reset_index(), dict.fromkeys(starts, percent))
    return f"Share of ballots in favour, by the start of each period:\n{table}"


def shown_edges(dataset: xr.Dataset, edges: pd.DataFrame) -> pd.DataFrame:
    learners = dataset["learner"].values
    verdicts = edges.iloc[:, -len(learners) :].fillna(False).to_numpy(bool)
    shown = edges[["cause", "effect", "lag"]].assign(**measures(edges))
    shown["votes"] = [" ".join(learners[in_favour]) for in_favour in verdicts]
    # A column is shown only if it tells the edges apart from plain ones.
    telling = {
        "kind": edges["kind"] != "linear",
        "when": edges["when"] != "",
        "direction": edges["direction"].round(2) < 1,
    }
    further = [name for name, unusual in telling.items() if unusual.any()] + ["frequency"] * (
        "frequency" in edges
    )
    return shown.join(edges[further])


def shown_undirected(undirected: pd.DataFrame) -> pd.DataFrame:
    return undirected[["first", "second"]].assign(**measures(undirected))


def measures(columns: Mapping[str, Any] | pd.DataFrame) -> dict[str, Any]:
    """The strength, its interval if the method gives one, the p-value and the stability."""
    intervals = list(map(_interval, columns["low"], columns["high"], columns["sign"]))
    return {
        "strength": list(map(_strength, columns["strength"], columns["sign"])),
        **({INTERVAL: intervals} if any(intervals) else {}),
        "p_value": columns["p_value"],
        "stability": columns["stability"],
    }


def _strength(value: float, sign: int) -> str:
    return "" if np.isnan(value) else signed(value) if sign else f"±{abs(value):.3f}"


def _interval(low: float, high: float, sign: int) -> str:
    if np.isnan(low):
        return ""
    if sign:
        return f"{signed(low)} to {signed(high)}"
    return f"{max(low, -high, 0):.3f} to {max(-low, high):.3f}"
