"""A graph's tables as people read them, in a terminal or on a page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery import tables
from causaldask.output.text import aligned, p_value, percent, printable, signed, table_as_text  # noqa: F401

NO_EDGES, INTERVAL = "No directed link found.", "95% interval"
UNDIRECTED = "Linked within one time step, direction unknown"
FORMATS = {"strength": signed, "p_value": p_value, "stability": percent}


def graph_as_text(result: Any) -> str:
    dataset = getattr(result, "dataset", result)
    edges, undirected = tables.edges(dataset), tables.undirected(dataset)
    parts = [table_as_text(shown_edges(dataset, edges), FORMATS) if len(edges) else NO_EDGES]
    if len(undirected):
        parts.append(f"{UNDIRECTED}:\n{table_as_text(shown_undirected(undirected), FORMATS)}")
    return "\n\n".join(parts)


def history_as_text(history: pd.DataFrame) -> str:
    starts = [f"{number}: {period.partition(' to ')[0]}" for number, period in enumerate(history, 1)]
    table = table_as_text(history.set_axis(starts, axis=1).reset_index(), dict.fromkeys(starts, percent))
    return f"Share of ballots in favour, by the start of each period:\n{table}"


def shown_edges(dataset: xr.Dataset, edges: pd.DataFrame) -> pd.DataFrame:
    learners = dataset["learner"].values
    verdicts = edges.iloc[:, -len(learners) :].fillna(False).to_numpy(bool)
    shown = edges[["cause", "effect", "lag"]].assign(**measures(edges))
    shown["votes"] = [" ".join(learners[in_favour]) for in_favour in verdicts]
    if edges["nonlinear"].any():
        shown["shape"] = np.where(edges["nonlinear"], "nonlinear", "linear")
    return shown


def shown_undirected(undirected: pd.DataFrame) -> pd.DataFrame:
    return undirected[["first", "second"]].assign(**measures(undirected))


def measures(columns: Mapping[str, Any] | pd.DataFrame) -> dict[str, Any]:
    """The strength, its interval if the method gives one, the p-value and the stability."""
    ends = zip(columns["low"], columns["high"], strict=True)
    intervals = ["" if np.isnan(low) else f"{signed(low)} to {signed(high)}" for low, high in ends]
    return {
        "strength": columns["strength"],
        **({INTERVAL: intervals} if any(intervals) else {}),
        "p_value": columns["p_value"],
        "stability": columns["stability"],
    }
