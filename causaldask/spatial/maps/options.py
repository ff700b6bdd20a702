"""The options of `map`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.base import choice, fraction, integer, option
from causaldask.spatial.options import FieldOptions


@dataclass(frozen=True, kw_only=True)
class MapOptions(FieldOptions):
    """The map."""

    max_lag: int = option(3, integer(1), "the longest delay, in time steps", "N")
    direction: str = option(
        "to-field",
        choice("to-field", "from-field"),
        "whether the index drives each cell (to-field), or each cell drives the index (from-field)",
        "NAME",
    )
    alpha: float = option(0.05, fraction, "the false discovery rate over the map", "RATE")
