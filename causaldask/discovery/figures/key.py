"""The key beneath a figure."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from causaldask.discovery.figures.lettering import extent
from causaldask.discovery.figures.sheet import SQUARE, Sheet
from causaldask.output.style import FAINT, MUTED, NOTE_SIZE

ROW, SPACE, NARROWEST = 14, 12, 330


class Entry(NamedTuple):
    """`draw` puts a sample, `width` points wide, to the right of a point."""

    text: str
    width: float
    draw: Callable[[Sheet, np.ndarray], None]


class Group(NamedTuple):
    title: str
    entries: list[Entry]


def swatch(text: str, outline: np.ndarray, colour: Any, edge: Any = FAINT) -> Entry:
    """`outline` spans -1 to 1."""
    return Entry(text, 9, lambda sheet, at: sheet.fill(at + 4.5 * (outline + np.array([1, 0])), colour, edge))


def ramp(low: str, high: str, colours: np.ndarray) -> Entry:
    """A colour bar between two labels."""
    indent = extent(low, NOTE_SIZE)[0] + 4
    return Entry(high, indent + 80, partial(_ramp, low, indent, colours))


def _ramp(low: str, indent: float, colours: np.ndarray, sheet: Sheet, at: np.ndarray) -> None:
    sheet.text(at, low, align="left")
    step = 80 / len(colours)
    middles = at + np.outer(indent + step * (np.arange(len(colours)) + 0.5), (1, 0))
    sheet.fill(middles[:, None] + SQUARE * (step / 2, 4), colours, "face")


def add_key(sheet: Sheet, groups: Sequence[Group], caption: str = "") -> None:
    """A row for each group that has entries, then the caption, centred under all that is on the sheet."""
    groups = [group for group in groups if group.entries]
    room = max(sheet.high[0] - sheet.low[0], NARROWEST)
    indent = max((extent(group.title, NOTE_SIZE)[0] + SPACE for group in groups), default=0)
    placed: list[tuple[Entry, float, int]] = []
    titles, row, widest = {}, 0, 0.0
    for title, entries in groups:
        titles[title], x = row, indent
        for entry in entries:
            width = entry.width + 4 + extent(entry.text, NOTE_SIZE)[0]
            if x + width > room and x > indent:
                row, x = row + 1, indent
            placed.append((entry, x, row))
            widest, x = max(widest, x + width), x + width + SPACE
        row += 1
    middle, top = (sheet.low[0] + sheet.high[0]) / 2, sheet.low[1] - 1.4 * ROW
    left = middle - widest / 2
    for title, number in titles.items():
        sheet.text((left, top - number * ROW), title, align="left", colour=MUTED)
    for entry, x, number in placed:
        entry.draw(sheet, np.array([left + x, top - number * ROW]))
        sheet.text((left + x + entry.width + 4, top - number * ROW), entry.text, align="left")
    for number, line in enumerate(textwrap.wrap(caption, int(room / 4.2)), row):
        sheet.text((middle, top - number * ROW), line, colour=MUTED)
