"""A result as plain text."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from causaldask.discovery.result import Result


def graph_as_text(result: Result) -> str:
    edges, undirected = result.edges, result.undirected
    parts = [
        _edges(edges, list(result.dataset["learner"].values)) if len(edges) else "No directed link found."
    ]
    if len(undirected):
        shown = {"first": undirected["first"], "second": undirected["second"], **_measures(undirected)}
        parts.append("Linked within one time step, direction unknown:\n" + aligned(shown))
    return "\n\n".join(parts)


def history_as_text(result: Result) -> str:
    table = result.history()
    shown: dict[str, Any] = {name: table.index.get_level_values(name) for name in ("cause", "effect")}
    for number, (period, shares) in enumerate(table.items(), 1):
        shown[f"{number}: {period.partition(' to ')[0]}"] = ["" if pd.isna(s) else f"{s:.0%}" for s in shares]
    return "Share of ballots in favour, by the start of each period:\n" + aligned(shown)


def _edges(edges: pd.DataFrame, learners: list[str]) -> str:
    verdicts = edges.iloc[:, -len(learners) :].fillna(False).to_numpy(bool)
    shown = {"cause": edges["cause"], "effect": edges["effect"], "lag": edges["lag"], **_measures(edges)}
    shown["votes"] = [
        " ".join(name for name, yes in zip(learners, row, strict=True) if yes) for row in verdicts
    ]
    if edges["nonlinear"].any():
        shown["shape"] = edges["nonlinear"].map({True: "nonlinear", False: "linear"})
    return aligned(shown)


def _measures(table: pd.DataFrame) -> dict[str, Any]:
    def written(name: str, layout: Callable[[float], str]) -> list[str]:
        return ["" if pd.isna(value) else layout(value) for value in table[name]]

    shown = {"strength": written("strength", "{:+.3f}".format)}
    if table["low"].notna().any():
        ends = zip(written("low", "{:+.3f}".format), written("high", "{:+.3f}".format), strict=True)
        shown["95% interval"] = [f"{low} to {high}" if low else "" for low, high in ends]
    shown["p_value"] = written("p_value", lambda p: "<1e-300" if p < 1e-300 else f"{p:.2g}")
    shown["stability"] = written("stability", "{:.0%}".format)
    return shown


def aligned(columns: dict[str, Any]) -> str:
    """Left-aligned columns. Control characters in names are shown, not sent to the terminal."""
    cells = [[printable(str(cell)) for cell in (name, *column)] for name, column in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*cells, strict=True))


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
