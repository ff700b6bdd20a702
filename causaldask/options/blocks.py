"""The size of a block of rows, and how blocks are weighed."""

from __future__ import annotations

import re
from numbers import Integral
from typing import Any, NamedTuple

HEURISTICS = ("equal", "weighted", "top-half")
_BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


class BlockSize(NamedTuple):
    """`unit` is "rows", "bytes" (of float64 values) or a unit of calendar time."""

    amount: int
    unit: str

    def __str__(self) -> str:
        return f"{self.amount}{ {'rows': '', 'bytes': 'B'}.get(self.unit, self.unit) }"


def block_size(value: Any) -> BlockSize:
    if isinstance(value, BlockSize):
        return value
    text = str(value) if isinstance(value, Integral | float | str) else ""
    match = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\d+)?) *([a-z]*)", text.replace("_", "").strip(), re.IGNORECASE)
    if match:
        number, unit = float(match[1]), match[2]
        if unit.lower() in _BYTES:
            number, unit = round(number * _BYTES[unit.lower()]), "bytes"
        if number >= 1 and number == int(number):
            return BlockSize(int(number), "rows" if unit.lower() in ("", "rows") else unit)
    raise ValueError("a number of rows, a size such as 32MB, or a duration such as 10Y")


def heuristic(value: Any) -> str:
    """Also by the names that Oliveira et al. (2023) give them."""
    word = str(value).lower().replace("_", "-")
    word = {"h1": "weighted", "h2": "equal", "h3": "top-half"}.get(word, word)
    if word not in HEURISTICS:
        raise ValueError(f"one of {', '.join(HEURISTICS)}")
    return word
