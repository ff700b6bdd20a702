"""The options of a figure."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from causaldask.errors import InputError
from causaldask.options.base import Options, choice, names, option

FIGURES = (".png", ".svg", ".pdf")
KINDS = ("graph", "lags", "matrix", "votes")


def places(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, Iterable):
        raise ValueError("a table of names and places, or (x, y) by name")
    return value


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
    positions: Any = option(
        None, places, "put the graph's nodes where this table says: name, lon and lat, or x and y", "FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positions is not None and self.kind not in (None, "graph"):
            raise InputError(f"positions are for the graph, not for kind {self.kind!r}")
