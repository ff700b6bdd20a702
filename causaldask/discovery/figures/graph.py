"""The causal graph: a node for each variable, and an arrow for each edge."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from causaldask.discovery.figures import ring
from causaldask.discovery.figures.arrows import arrow_key, colour, draw_link, top_strength
from causaldask.discovery.figures.key import Entry, Group, add_key
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import MARKS, Link, strongest, with_hidden
from causaldask.discovery.figures.positions import places_of
from causaldask.discovery.figures.routing import Boxes, place_labels, route, spread
from causaldask.discovery.figures.sheet import Sheet, rounded
from causaldask.errors import InputError
from causaldask.output.result import DatasetResult
from causaldask.output.style import MUTED, NAME_SIZE, NOTE_SIZE, PANEL, POINTS_PER_INCH

MOST_BOXES, WIDEST_RING = 14, 330
DOT, LAG_SIZE = 3.5, 7.0


class Arrow(NamedTuple):
    """An arrow between two named nodes. `strength` gives its colour and width."""

    cause: str
    effect: str
    strength: float
    label: str
    directed: bool = True


class Diagram(NamedTuple):
    """A label for each link. The last `hidden` names are of unrecorded drivers."""

    names: list[str]
    links: list[Link]
    labels: list[str]
    key: list[Group]
    caption: str
    hidden: int = 0


def graph_sheet(dataset: xr.Dataset) -> Sheet:
    return _ring_sheet(_diagram(dataset))


def draw_paths(
    names: Sequence[str], arrows: Sequence[Arrow], ax: Axes | None = None, caption: str = ""
) -> Figure:
    """Draw any labelled arrows in the style of the graph, in `ax` or in a new figure."""
    names = list(names)
    links = [
        Link(names.index(arrow.cause), names.index(arrow.effect), (), arrow.strength, directed=arrow.directed)
        for arrow in arrows
    ]
    labels = [arrow.label for arrow in arrows]
    return _ring_sheet(Diagram(names, links, labels, arrow_key(links, top_strength(links)), caption)).figure(
        ax
    )


def draw_graph(ax: Axes, result: DatasetResult | xr.Dataset, positions: Any, key: bool = True) -> None:
    """Draw the graph over what `ax` holds, such as a map, with the key beneath it.

    `positions` has an (x, y) in data coordinates for each variable, by name or in order. Set the limits and
    aspect of `ax` first. Nodes that would collide are moved apart, and a line leads back to their place.
    """
    dataset = result if isinstance(result, xr.Dataset) else result.dataset
    diagram = _diagram(dataset)
    places = _places(diagram, places_of(positions, list(dataset["cause"].values))[0])
    ax.apply_aspect()
    to_points: Any = (ax.transData + Affine2D().scale(POINTS_PER_INCH / ax.figure.dpi)).frozen()
    frame = ax.bbox.get_points() * POINTS_PER_INCH / ax.figure.dpi
    wanted = to_points.transform(places)
    sheet, (labels, halves) = Sheet(), _labels(diagram.names, NOTE_SIZE)
    boxes = spread(Boxes(wanted, halves), frame)
    for place, centre, half in zip(wanted[: len(wanted) - diagram.hidden], *boxes, strict=False):
        if (np.abs(place - centre) > half).any():
            sheet.line([place, centre], MUTED)
            sheet.fill(rounded(place, 1.5), MUTED)
    _draw_links(sheet, diagram, _around(boxes, diagram.links), boxes)
    _draw_boxes(sheet, boxes, labels, NOTE_SIZE, diagram.hidden)
    if key:
        sheet.cover(np.array(ax.get_tightbbox()) * POINTS_PER_INCH / ax.figure.dpi)
        add_key(sheet, diagram.key, diagram.caption)
    sheet.draw(ax, to_points.inverted() + ax.transData, overhangs=key)


def _places(diagram: Diagram, known: dict[str, np.ndarray]) -> np.ndarray:
    """A hidden driver lies amid the variables that it drives."""
    recorded = diagram.names[: len(diagram.names) - diagram.hidden]
    if absent := [name for name in recorded if name not in known]:
        raise InputError(f"positions has no (x, y) for {absent[0]!r}")
    places = [known[name] for name in recorded]
    for driver in range(len(recorded), len(diagram.names)):
        driven = [places[link.effect] for link in diagram.links if link.cause == driver]
        places.append(np.mean(driven or places, axis=0))
    return np.array(places)


def _diagram(dataset: xr.Dataset) -> Diagram:
    links, names = with_hidden(dataset)
    links, drawn, caption = strongest(links, len(names))
    links = [link._replace(cause=drawn.index(link.cause), effect=drawn.index(link.effect)) for link in links]
    hidden = sum(node >= dataset.sizes["cause"] for node in drawn)
    labels = [link.label for link in links]
    return Diagram([names[node] for node in drawn], links, labels, _key(links, hidden), caption, hidden)


def _ring_sheet(diagram: Diagram) -> Sheet:
    """The nodes lie on a circle: a few as boxes, many as dots with their names pointing outward."""
    names, links = diagram.names, diagram.links
    outward = ring.directions(ring.ring_order(len(names), [link[:2] for link in links]))
    sheet, least = Sheet(), 45 + 17 * np.sqrt(len(links))
    labels, halves = _labels(names, NAME_SIZE)
    room = 40 + max((extent(label, LAG_SIZE)[0] for label in diagram.labels), default=0)
    radius = ring.radius_for(outward, halves, max(room, 58) if links else 12)
    if len(names) <= MOST_BOXES and radius <= WIDEST_RING:
        boxes = Boxes(outward * max(radius, least), halves)
        _draw_links(sheet, diagram, _around(boxes, links), boxes)
        _draw_boxes(sheet, boxes, labels, NAME_SIZE, diagram.hidden)
    else:
        boxes = Boxes(outward * max(min(5.5 * len(names), 360), least, 150), np.full_like(outward, DOT))
        _draw_links(sheet, diagram, _inside(boxes, links), boxes)
        _draw_dots(sheet, boxes, fitted(names, 30), diagram.hidden)
    add_key(sheet, diagram.key, diagram.caption)
    return sheet


def _labels(names: Sequence[str], size: float) -> tuple[list[str], np.ndarray]:
    labels = fitted(names, 18, 3)
    return labels, np.maximum(
        [extent(label, size) / 2 + (size - 4, size - 5) for label in labels], (1.5 * size, 0)
    )


def _around(boxes: Boxes, links: Sequence[Link]) -> list[np.ndarray]:
    """Straight where nothing is in the way; two links between the same boxes bow apart."""
    pairs = [link[:2] for link in links]
    return route(boxes, pairs, [0.14 * (pairs.count(pair) + pairs.count(pair[::-1]) > 1) for pair in pairs])


def _inside(dots: Boxes, links: Sequence[Link]) -> list[np.ndarray]:
    """Links bow toward the centre, so that those between neighbours clear the ring and have a length."""
    radius, liked = np.hypot(*dots.centres[0]), []
    for link in links:
        start, end = dots.centres[list(link[:2])] / radius
        chord, side = np.hypot(*(end - start)), start[0] * end[1] - start[1] * end[0]
        liked.append(min(0.25 + 0.55 * chord, 0.8) * side / chord**2)
    return route(
        dots, [link[:2] for link in links], liked, lambda curves: np.linalg.norm(curves, axis=-1) - radius
    )


def _draw_links(sheet: Sheet, diagram: Diagram, curves: Sequence[np.ndarray], boxes: Boxes) -> None:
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


def _draw_boxes(sheet: Sheet, boxes: Boxes, labels: Sequence[str], size: float, hidden: int) -> None:
    _draw_nodes(sheet, [rounded(centre, half, 5) for centre, half in zip(*boxes, strict=True)], hidden)
    for centre, label in zip(boxes.centres, labels, strict=True):
        sheet.text(centre, label, size)


def _draw_dots(sheet: Sheet, boxes: Boxes, labels: Sequence[str], hidden: int) -> None:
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
