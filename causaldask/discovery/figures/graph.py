"""The causal graph: a node for each variable, and an arrow for each edge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from causaldask.discovery.figures import ring
from causaldask.discovery.figures.arrows import arrow_key, colour, draw_link, top_strength
from causaldask.discovery.figures.key import Entry, Group, add_key
from causaldask.discovery.figures.lettering import extent, fitted
from causaldask.discovery.figures.links import Link, by_pair, strongest
from causaldask.discovery.figures.routing import Boxes, place_labels, route, spread
from causaldask.discovery.figures.sheet import Sheet, rounded
from causaldask.errors import InputError
from causaldask.output.result import DatasetResult
from causaldask.output.style import MUTED, NAME_SIZE, NOTE_SIZE, PANEL, POINTS_PER_INCH

Positions: TypeAlias = Mapping[str, Sequence[float]] | Sequence[Sequence[float]] | np.ndarray
MOST_BOXES, WIDEST_RING = 14, 330
DOT, LAG_SIZE = 3.5, 7.0


def graph_sheet(dataset: xr.Dataset) -> Sheet:
    """The variables lie on a circle: a few as boxes, many as dots with their names pointing outward."""
    links, names, caption = _contents(dataset)
    outward = ring.directions(ring.ring_order(len(names), [link[:2] for link in links]))
    sheet, least = Sheet(), 45 + 17 * np.sqrt(len(links))
    labels, halves = _labels(names, NAME_SIZE)
    radius = ring.radius_for(outward, halves, 58 if links else 12)
    if len(names) <= MOST_BOXES and radius <= WIDEST_RING:
        boxes = Boxes(outward * max(radius, least), halves)
        _draw_links(sheet, links, _around(boxes, links), boxes)
        _draw_boxes(sheet, boxes, labels, NAME_SIZE)
    else:
        boxes = Boxes(outward * max(min(5.5 * len(names), 360), least, 150), np.full_like(outward, DOT))
        _draw_links(sheet, links, _inside(boxes, links), boxes)
        _draw_dots(sheet, boxes, fitted(names, 30))
    add_key(sheet, _key(links), caption)
    return sheet


def draw_graph(ax: Axes, result: DatasetResult, positions: Positions, key: bool = True) -> None:
    """Draw the graph over what `ax` holds, such as a map, with the key beneath it.

    `positions` has an (x, y) in data coordinates for each variable, by name or in order. Set the limits and
    aspect of `ax` first. Nodes that would collide are moved apart, and a line leads back to their place.
    """
    links, names, caption = _contents(result.dataset)
    places = (
        positions
        if isinstance(positions, Mapping)
        else dict(zip(result.dataset["cause"].values, positions, strict=False))
    )
    if absent := [name for name in names if name not in places]:
        raise InputError(f"positions has no (x, y) for {absent[0]!r}")
    ax.apply_aspect()
    to_points: Any = (ax.transData + Affine2D().scale(POINTS_PER_INCH / ax.figure.dpi)).frozen()
    frame = ax.bbox.get_points() * POINTS_PER_INCH / ax.figure.dpi
    wanted = to_points.transform(np.array([places[name] for name in names], float))
    sheet, (labels, halves) = Sheet(), _labels(names, NOTE_SIZE)
    boxes = spread(Boxes(wanted, halves), frame)
    for place, centre, half in zip(wanted, *boxes, strict=True):
        if (np.abs(place - centre) > half).any():
            sheet.line([place, centre], MUTED)
            sheet.fill(rounded(place, 1.5), MUTED)
    _draw_links(sheet, links, _around(boxes, links), boxes)
    _draw_boxes(sheet, boxes, labels, NOTE_SIZE)
    if key:
        sheet.cover(np.array(ax.get_tightbbox()) * POINTS_PER_INCH / ax.figure.dpi)
        add_key(sheet, _key(links), caption)
    sheet.draw(ax, to_points.inverted() + ax.transData, overhangs=key)


def _contents(dataset: xr.Dataset) -> tuple[list[Link], list[str], str]:
    """The links to draw, with their ends counted among the names to draw, and a caption."""
    links, drawn, caption = strongest(by_pair(dataset), dataset.sizes["cause"])
    links = [link._replace(cause=drawn.index(link.cause), effect=drawn.index(link.effect)) for link in links]
    return links, list(dataset["cause"].values[drawn]), caption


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


def _draw_links(sheet: Sheet, links: Sequence[Link], curves: Sequence[np.ndarray], boxes: Boxes) -> None:
    top = top_strength(links)
    for link, curve in zip(links, curves, strict=True):
        draw_link(sheet, curve, link, top)
    if not links:
        return
    labels = [", ".join(map(str, link.lags[:3])) + "…" * (len(link.lags) > 3) for link in links]
    halves = np.maximum([extent(label, LAG_SIZE) / 2 + (2, 0.3) for label in labels], 4.7)
    spots = place_labels(curves, halves, boxes)
    for link, label, spot, half in zip(links, labels, spots, halves, strict=True):
        _draw_lags(sheet, spot, label, half, colour(link))


def _draw_lags(sheet: Sheet, at: np.ndarray, label: str, half: np.ndarray | float, ink: str) -> None:
    sheet.fill(rounded(at, half), "white", ink)
    sheet.text(at, label, LAG_SIZE)


def _draw_boxes(sheet: Sheet, boxes: Boxes, labels: Sequence[str], size: float) -> None:
    sheet.fill([rounded(centre, half, 5) for centre, half in zip(*boxes, strict=True)], PANEL, MUTED)
    for centre, label in zip(boxes.centres, labels, strict=True):
        sheet.text(centre, label, size)


def _draw_dots(sheet: Sheet, boxes: Boxes, labels: Sequence[str]) -> None:
    sheet.fill([rounded(centre, DOT) for centre in boxes.centres], PANEL, MUTED)
    for centre, label in zip(boxes.centres, labels, strict=True):
        angle, on_left = np.degrees(np.arctan2(*centre[::-1])), bool(centre[0] < -1e-6)
        at = centre * (1 + (DOT + 5) / np.hypot(*centre))
        sheet.text(at, label, NOTE_SIZE + 1, "right" if on_left else "left", angle=angle + 180 * on_left)


def _key(links: Sequence[Link]) -> list[Group]:
    text = "in time steps" + ", the strongest first" * any(len(link.lags) > 1 for link in links)
    lag = Entry(text, 10, lambda sheet, at: _draw_lags(sheet, at + np.array([5, 0]), "1", 4.7, MUTED))
    return [*arrow_key(links, top_strength(links)), Group("Lag", [lag] if links else [])]
