"""Order the time labels of a result, which are text: dates of any calendar, or numbers."""

from __future__ import annotations

import re

_NUMBER = r"-?\d+(\.\d+)?(e[-+]?\d+)?"


def time_key(time: str) -> tuple[float, ...]:
    """A number, or a date's fields from the year down. Empty if `time` is neither."""
    time = time.strip()
    if re.fullmatch(_NUMBER, time):
        return (float(time),)
    if not re.fullmatch(r"-?\d{3,}([-/T :.]\d+)+", time):
        return ()
    return tuple(map(float, re.findall(r"(?:^-)?\d+(?:\.\d+)?", time)))
