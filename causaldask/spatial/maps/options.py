"""The options of `map`, and of its figure."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite
from typing import Any

from causaldask.errors import InputError
from causaldask.options.base import Options, choice, fraction, fraction_or_zero, integer, items, option
from causaldask.spatial.options import FieldOptions

USUAL_PRECURSORS = 10
SHOWN = ("strength", "coefficient", "regression", "lag", "precursors")


def colour_limits(value: Any) -> tuple[float, float]:
    """One number stands for both sides of zero."""
    try:
        ends = [float(end) for end in items(value)]
        low, high = (-ends[0], ends[0]) if len(ends) == 1 else ends
        if low < high and isfinite(high - low):
            return low, high
    except ValueError:
        pass
    raise ValueError("a positive number, or a low and a high one such as 0,0.5")


def lag_or_all(value: Any) -> int | str:
    try:
        return "all" if value == "all" else integer(0)(value)
    except ValueError:
        raise ValueError("a number of steps, or 'all'") from None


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
    precursors: int | None = option(
        None,
        integer(0),
        "join the linked cells into at most N connected regions, each with its series "
        f"(default: {USUAL_PRECURSORS} for from-field, else 0)",
        "N",
    )
    holdout: float = option(
        0.0, fraction_or_zero, "the latest share of steps, kept out of the tests for a fair forecast", "SHARE"
    )

    @property
    def most_regions(self) -> int:
        usual = USUAL_PRECURSORS if self.direction == "from-field" else 0
        return usual if self.precursors is None else self.precursors


@dataclass(frozen=True, kw_only=True)
class MapFigureOptions(Options):
    """The map's figure."""

    kind: str | None = option(
        None, choice(*SHOWN), f"what it shows: {', '.join(SHOWN)} (default: an overview)", "NAME"
    )
    lag: int | str | None = option(
        None, lag_or_all, "show this lag, or a panel for each (default: each cell's strongest)", "N|all"
    )
    limits: tuple[float, float] | None = option(
        None, colour_limits, "the ends of the colour scale (default: from the values)", "HIGH|LOW,HIGH"
    )

    def check(self, max_lag: int) -> None:
        """Refuse a lag that the figure cannot have."""
        if self.lag is not None and self.kind in ("lag", "precursors"):
            raise InputError(f"a figure of the {self.kind} is for all lags together: give no lag")
        if isinstance(self.lag, int) and self.lag > max_lag:
            raise InputError(f"the map has lags from 0 to {max_lag}, not {self.lag}")
