"""Dates that carry a time zone."""

from __future__ import annotations

from typing import Any

import numpy as np


def wall_or_utc(dates: Any) -> np.ndarray:
    """A DatetimeIndex's days keep their local dates; shorter steps go to UTC, where no hour is repeated."""
    wall = dates.tz_localize(None)
    return (wall if dates.tz is None or wall.normalize().is_unique else dates.tz_convert(None)).to_numpy()
