"""What a drawn graph is made of: nodes, labelled links and a key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from causaldask.discovery.figures.arrows import arrow_key, colour, draw_link, top_strength
from causaldask.discovery.figures.key import Entry, Group
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import MARKS, Link, strongest, with_hidden
from causaldask.discovery.figures.routing import Boxes, place_labels
from causaldask.discovery.figures.sheet import Sheet, rounded
from causaldask.output.style import MUTED, NOTE_SIZE, PANEL

DOT, LAG_SIZE = 3.5, 7.0


class Diagram(NamedTuple):
    """A label for each link. The last `hidden` names are of unrecorded drivers."""

    names: list[str]
    links: list[Link]
    labels: list[str]
    key: list[Group]
    caption: str
    hidden: int = 0


def diagram_of(dataset: xr.Dataset) -> Diagram:
    links, names = with_hidden(dataset)
    links, drawn, caption = strongest(links, len(names))
    links = [link._replace(cause=drawn.index(link.cause), effect=drawn.index(link.effect)) for link in links]
    hidden = sum(node >= dataset.sizes["cause"] for node in drawn)
    labels = [link.label for link in links]
    return Diagram([names[node] for node in drawn], links, labels, _key(links, hidden), caption, hidden)


def node_labels(names: Sequence[str], size: float) -> tuple[list[str], np.ndarray]:
    labels = fitted(names, 18, 3)
    return labels, np.maximum(
        [extent(label, size) / 2 + (size - 4, size - 5) for label in labels], (1.5 * size, 0)
    )


def draw_links(sheet: Sheet, diagram: Diagram, curves: Sequence[np.ndarray], boxes: Boxes) -> None:
    links, labels, top = diagram.links, diagram.labels, top_strength(diagram.links)
    for link, curve in zip(links, curves, strict=True):
        draw_link(sheet, curve, link, top)
    if not links:
        return
    halves = np.maximum([extent(label, LAG_SIZE) / 2 + (2, 0.3) for label in labels], 4.7)
    spots = place_labels(curves, halves, boxes)
    for link, label, spot, half in zip(links, labels, spots, halves, strict=True):
        _draw_lags(sheet, spot, label, half, colour(link))


def _draw_lags(sheet: Sheet, at: np.ndarray, label: str, half: np.ndarray | float, ink: str) -> None:
    sheet.fill(rounded(at, half), "white", ink)
    sheet.text(at, label, LAG_SIZE)


def _draw_nodes(sheet: Sheet, outlines: Sequence[np.ndarray], hidden: int) -> None:
    """The last are of hidden drivers, and are only dashed lines."""
    if recorded := outlines[: len(outlines) - hidden]:
        sheet.fill(recorded, PANEL, MUTED)
    for outline in outlines[len(recorded) :]:
        sheet.fill(outline, "white", behind=True)
        sheet.line([*outline, outline[0]], MUTED, 0.8, (2.5, 2))


def draw_boxes(sheet: Sheet, boxes: Boxes, labels: Sequence[str], size: float, hidden: int) -> None:
    _draw_nodes(sheet, [rounded(centre, half, 5) for centre, half in zip(*boxes, strict=True)], hidden)
    for centre, label in zip(boxes.centres, labels, strict=True):
        sheet.text(centre, label, size)


def draw_dots(sheet: Sheet, boxes: Boxes, labels: Sequence[str], hidden: int) -> None:
    _draw_nodes(sheet, [rounded(centre, DOT) for centre in boxes.centres], hidden)
    for centre, label in zip(boxes.centres, labels, strict=True):
        angle, on_left = np.degrees(np.arctan2(*centre[::-1])), bool(centre[0] < -1e-6)
        at = centre * (1 + (DOT + 5) / np.hypot(*centre))
        sheet.text(at, label, NOTE_SIZE + 1, "right" if on_left else "left", angle=angle + 180 * on_left)


def _key(links: Sequence[Link], hidden: int) -> list[Group]:
    def label(mark: str, sheet: Sheet, at: np.ndarray) -> None:
        _draw_lags(sheet, at + np.array([5, 0]), mark, 4.7, MUTED)

    def driver(sheet: Sheet, at: np.ndarray) -> None:
        _draw_nodes(sheet, [rounded(at + np.array([9, 0]), (9, 4.5), 3)], 1)

    steps = "in time steps" + ", the strongest first" * any("," in link.label for link in links)
    marks = [("1", steps), *(MARKS[kind] for kind in MARKS if any(link.kind == kind for link in links))]
    return [
        *arrow_key(links, top_strength(links)),
        Group("Lag", [Entry(text, 10, partial(label, mark)) for mark, text in marks] if links else []),
        Group("Node", [Entry("a driver that was not recorded", 18, driver)] if hidden else []),
    ]
