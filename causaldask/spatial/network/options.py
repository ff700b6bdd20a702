"""The options of `network`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causaldask.options.base import fraction, integer, option
from causaldask.spatial.options import FieldOptions


def _angle(value: Any) -> float:
    try:
        if 0 < float(value) < 180:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError("degrees of a great circle, between 0 and 180")


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(FieldOptions):
    """The network."""

    max_lag: int = option(3, integer(1), "the longest delay, in time steps", "N")
    alpha: float = option(0.01, fraction, "the chance of reporting any false teleconnection", "RATE")
    reach: float | None = option(
        None,
        _angle,
        "patches whose edges are closer than this many degrees are neighbours, and their links are local "
        "(default: from the field's smoothness and transport)",
        "DEGREES",
    )
