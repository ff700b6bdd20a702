"""The options of a figure."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import Options, choice, names, option

FIGURES = (".png", ".svg", ".pdf")
KINDS = ("graph", "lags", "matrix", "votes")


@dataclass(frozen=True, kw_only=True)
class FigureOptions(Options):
    """Figures."""

    kind: str | None = option(
        None,
        choice(*KINDS),
        f"what a figure shows: {', '.join(KINDS)} (default: graph, or matrix for many variables)",
        "NAME",
    )
    only: tuple[str, ...] | None = option(None, names, "draw only these variables (default: all)", "A,B,...")
