"""Measure text, and fit variable names into a few short lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from causaldask.output.text import printable

LINE_SPACING = 1.25
_HINTING = 1.07  # letters snapped to coarse pixels come out wider
_EAST_ASIAN = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic")


@cache
def families() -> tuple[str, ...]:
    """The font that comes with matplotlib, then installed ones for the scripts that it lacks."""
    installed = {font.name for font in fontManager.ttflist}
    return ("DejaVu Sans", *(name for name in _EAST_ASIAN if name in installed), "sans-serif")


def extent(text: str, size: float) -> np.ndarray:
    """Width and height, in points."""
    lines = text.split("\n")
    return size * np.array([_HINTING * max(map(_width, lines)), LINE_SPACING * len(lines)])


@lru_cache(4096)
def _width(line: str) -> float:
    font = FontProperties(family=list(families()), size=100)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 100


def fitted(names: Iterable[str], letters: int, lines: int = 1) -> list[str]:
    """Names that are too long lose their middle. Those that then look alike get their position."""
    labels = [_fit(printable(" ".join(name.split())), letters, lines) for name in names]
    uses = Counter(labels)
    return [label if uses[label] == 1 else f"{label} #{at}" for at, label in enumerate(labels, 1)]


def _fit(name: str, letters: int, lines: int) -> str:
    rows = [""]
    for word in re.findall(rf"[^ _/]{{0,{letters - 1}}}.", name):
        if len((rows[-1] + word).rstrip()) > letters:
            rows.append("")
        rows[-1] += word
    if len(rows) > lines:
        start, end = ("", letters) if lines > 1 else (name[: letters // 2], letters - letters // 2)
        rows[lines - 1 :] = [f"{start}…{name[1 - end :]}"]
    return "\n".join(row.strip() for row in rows)
