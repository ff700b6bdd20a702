"""The graph as a matrix of causes by effects, for many variables."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

import numpy as np
import xarray as xr

from causaldask.discovery.figures.arrows import top_strength
from causaldask.discovery.figures.key import Group, add_key, ramp, swatch
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import STEADINESS, Link, with_hidden
from causaldask.discovery.figures.sheet import SQUARE, Sheet, rounded
from causaldask.output.style import DIVERGING, FAINT, INK, MUTED, NAME_SIZE, PANEL

WIDEST, NAME_PITCH, LEGIBLE_CELL = 840, 7, 10
SIDES = np.array([0.92, 0.74, 0.58])
OUTLINES = {"plain": SQUARE, "nonlinear": 1.15 * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])}
OUTLINES["undirected"] = rounded((0, 0), 1)


def matrix_sheet(dataset: xr.Dataset) -> Sheet:
    (links, names), count = with_hidden(dataset), dataset.sizes["cause"]
    cell = min(float(np.clip(330 / count, 11, 34)), WIDEST / count)
    every, top = ceil(NAME_PITCH / cell - 1e-9), top_strength(links)
    sheet = Sheet()
    _draw_frame(sheet, names, count, cell, every)
    # An undirected link takes both of its cells, but gives way to an edge.
    taken = {link[:2] for link in links if link.directed}
    mirrored = [link._replace(cause=link.effect, effect=link.cause) for link in links if not link.directed]
    marks = [link for link in [*links, *mirrored] if link.directed or link[:2] not in taken]
    for shape, outline in OUTLINES.items():
        if chosen := [link for link in marks if _shape(link) == shape]:
            _draw_marks(sheet, chosen, outline, cell, top)
    notes = {
        "No link found.": not links,
        "Numbers are lags, in time steps.": links and cell >= LEGIBLE_CELL,
        f"One variable in {every} is named.": every > 1,
    }
    add_key(sheet, _key(marks, top), " ".join(note for note, holds in notes.items() if holds))
    return sheet


def _shape(link: Link) -> str:
    return "undirected" if not link.directed else "nonlinear" if link.nonlinear else "plain"


def _draw_frame(sheet: Sheet, names: list[str], count: int, cell: float, every: int) -> None:
    """The first `count` names have a row and a column. The rest, the hidden drivers, have only a row."""
    width, height = cell * count, cell * len(names)
    size, middles = float(np.clip(0.7 * cell * every, 5.5, NAME_SIZE)), cell * (np.arange(len(names)) + 0.5)
    sheet.fill(np.outer(middles[:count], (1, -1))[:, None] + SQUARE * cell / 2, PANEL, behind=True)
    for line in sorted({*range(0, len(names), every), count, len(names)}):
        is_major = line in (0, count, len(names)) or (count > 20 and line % (5 * every) == 0)
        ink = FAINT if is_major else "#E8E8E8"
        sheet.line([(0, -cell * line), (width, -cell * line)], ink, 0.5)
        if line <= count:
            sheet.line([(cell * line, 0), (cell * line, -height)], ink, 0.5)
    labels = (fitted(names, 24, 2) if cell > 26 else fitted(names, 32))[::every]
    columns = [(at, label) for at, label in zip(middles[::every], labels, strict=True) if at < width]
    upright = max(extent(label, size)[0] for _, label in columns) < cell * every - 3
    for at, label in zip(middles[::every], labels, strict=True):
        sheet.text((-4, -at), label, size, "right")
    for at, label in columns:
        if upright:
            sheet.text((at, 3 + size * 0.7), label, size)
        else:
            sheet.text((at, 4), label, size, "left", angle=90)
    sheet.text((width / 2, sheet.high[1] + 10), "Effect", NAME_SIZE, colour=MUTED)
    sheet.text((sheet.low[0] - 10, -height / 2), "Cause", NAME_SIZE, colour=MUTED, angle=90)


def _draw_marks(sheet: Sheet, links: Sequence[Link], outline: np.ndarray, cell: float, top: float) -> None:
    centres = (np.array([(link.effect, link.cause) for link in links]) + 0.5) * (cell, -cell)
    halves = max(cell, 3) / 2 * SIDES[[link.steadiness for link in links]]
    shares = np.nan_to_num([link.strength for link in links]) / top
    fills = np.where(np.array([[link.signed] for link in links]), DIVERGING(0.5 + shares / 2), _greys(shares))
    sheet.fill(centres[:, None] + halves[:, None, None] * outline, fills, MUTED if cell > 4 else "face")
    if cell >= LEGIBLE_CELL:
        for link, centre, fill in zip(links, centres, fills, strict=True):
            label = str(link.lags[0])
            size = min(0.55 * cell, 8, 1.05 * cell / len(label))
            sheet.text(centre, label, size, colour="white" if fill[:3] @ (0.3, 0.59, 0.11) < 0.52 else INK)


def _greys(shares: np.ndarray) -> np.ndarray:
    lightness = 0.9 - 0.7 * np.abs(shares)
    return np.column_stack([lightness, lightness, lightness, np.ones_like(lightness)])


def _key(links: Sequence[Link], top: float) -> list[Group]:
    shapes, steps = {_shape(link) for link in links}, np.linspace(0, 1, 33)
    signs = {link.signed for link in links if link.size}
    strength = [ramp(f"\N{MINUS SIGN}{top:g}", f"+{top:g}", DIVERGING(steps))] * (True in signs)
    strength += [ramp("no sign: 0", f"{top:g}", _greys(steps))] * (False in signs)
    meanings = {"nonlinear": "nonlinear", "undirected": "same step, direction unknown"}
    kinds = [swatch(text, OUTLINES[name], PANEL, MUTED) for name, text in meanings.items() if name in shapes]
    sizes = [swatch(text, SQUARE * side, PANEL, MUTED) for text, side in zip(STEADINESS, SIDES, strict=True)]
    return [Group("Strength", strength), Group("Stability", sizes if links else []), Group("Link", kinds)]
