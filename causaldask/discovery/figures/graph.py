"""The causal graph: a node for each variable, and an arrow for each edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from causaldask.discovery.figures import ring
from causaldask.discovery.figures.arrows import arrow_key, top_strength
from causaldask.discovery.figures.diagram import (
    DOT,
    LAG_SIZE,
    Diagram,
    diagram_of,
    draw_boxes,
    draw_dots,
    draw_links,
    node_labels,
)
from causaldask.discovery.figures.key import add_key
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import Link
from causaldask.discovery.figures.positions import places_of
from causaldask.discovery.figures.routing import Boxes, route, spread
from causaldask.discovery.figures.sheet import Sheet, rounded
from causaldask.errors import InputError
from causaldask.output.result import DatasetResult
from causaldask.output.style import MUTED, NAME_SIZE, NOTE_SIZE, POINTS_PER_INCH

MOST_BOXES, WIDEST_RING = 14, 330


class Arrow(NamedTuple):
    """An arrow between two named nodes. `strength` gives its colour and width."""

    cause: str
    effect: str
    strength: float
    label: str
    directed: bool = True


def graph_sheet(dataset: xr.Dataset) -> Sheet:
    return _ring_sheet(diagram_of(dataset))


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
    diagram = diagram_of(dataset)
    places = _places(diagram, places_of(positions, list(dataset["cause"].values))[0])
    ax.apply_aspect()
    to_points: Any = (ax.transData + Affine2D().scale(POINTS_PER_INCH / ax.figure.dpi)).frozen()
    frame = ax.bbox.get_points() * POINTS_PER_INCH / ax.figure.dpi
    wanted = to_points.transform(places)
    sheet, (labels, halves) = Sheet(), node_labels(diagram.names, NOTE_SIZE)
    boxes = spread(Boxes(wanted, halves), frame)
    for place, centre, half in zip(wanted[: len(wanted) - diagram.hidden], *boxes, strict=False):
        if (np.abs(place - centre) > half).any():
            sheet.line([place, centre], MUTED)
            sheet.fill(rounded(place, 1.5), MUTED)
    draw_links(sheet, diagram, _around(boxes, diagram.links), boxes)
    draw_boxes(sheet, boxes, labels, NOTE_SIZE, diagram.hidden)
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


def _ring_sheet(diagram: Diagram) -> Sheet:
    """The nodes lie on a circle: a few as boxes, many as dots with their names pointing outward."""
    names, links = diagram.names, diagram.links
    outward = ring.directions(ring.ring_order(len(names), [link[:2] for link in links]))
    sheet, least = Sheet(), 45 + 17 * np.sqrt(len(links))
    labels, halves = node_labels(names, NAME_SIZE)
    room = 40 + max((extent(label, LAG_SIZE)[0] for label in diagram.labels), default=0)
    radius = ring.radius_for(outward, halves, max(room, 58) if links else 12)
    if len(names) <= MOST_BOXES and radius <= WIDEST_RING:
        boxes = Boxes(outward * max(radius, least), halves)
        draw_links(sheet, diagram, _around(boxes, links), boxes)
        draw_boxes(sheet, boxes, labels, NAME_SIZE, diagram.hidden)
    else:
        boxes = Boxes(outward * max(min(5.5 * len(names), 360), least, 150), np.full_like(outward, DOT))
        draw_links(sheet, diagram, _inside(boxes, links), boxes)
        draw_dots(sheet, boxes, fitted(names, 30), diagram.hidden)
    add_key(sheet, diagram.key, diagram.caption)
    return sheet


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
