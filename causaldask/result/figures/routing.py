"""Where boxes, curves and labels go so that they keep clear of each other. All lengths are in points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

BENDS = np.array([0, 0.1, -0.1, 0.2, -0.2, 0.32, -0.32, 0.48, -0.48, 0.7, -0.7])
GAP = 2.5


class Boxes(NamedTuple):
    """Centres and half sizes, by (box, x or y)."""

    centres: np.ndarray
    halves: np.ndarray

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """By (..., box), how far each point lies outside each box; negative inside."""
        across, up = (np.abs(points[..., i, None] - self.centres[:, i]) - self.halves[:, i] for i in (0, 1))
        return np.maximum(across, up)

    def take(self, chosen: Sequence[int] | np.ndarray) -> Boxes:
        return Boxes(self.centres[chosen], self.halves[chosen])


def spread(boxes: Boxes, frame: np.ndarray, gap: float = 22) -> Boxes:
    """Nudge boxes until there is room for an arrow between any two, within the corners of `frame`."""
    centres, halves = boxes.centres.copy(), boxes.halves
    order = np.arange(len(centres))
    for _ in range(200):
        centres = np.clip(centres, frame[0] + halves, frame[1] - halves)
        apart = centres[:, None] - centres + 1e-6 * (order[:, None] - order)[..., None]
        overlap = halves[:, None] + halves + gap - np.abs(apart)
        push = np.sign(apart) * overlap * (overlap == overlap.min(axis=2, keepdims=True))
        push *= (overlap > 0.5).all(axis=2, keepdims=True)
        if not push.any():
            break
        centres += 0.4 * push.sum(axis=1)
    return Boxes(centres, halves)


def arc(start: np.ndarray, end: np.ndarray, bend: float | np.ndarray, samples: int) -> np.ndarray:
    """By (..., sample, x or y). A positive bend bulges to the left of the way from start to end."""
    along = np.linspace(0, 1, samples)[:, None]
    way = end - start
    sideways = np.asarray(bend)[..., None, None] * (-way[1], way[0])
    return start + along * way + 2 * along * (1 - along) * sideways


def choose_bends(boxes: Boxes, pairs: Sequence[tuple[int, int]], liked: Sequence[float]) -> list[float]:
    """For each pair, the bend nearest its liking that misses other boxes and has its own way in and out."""
    bends = []
    headings: list[list[tuple[float, bool]]] = [[] for _ in boxes.centres]
    used: dict[tuple[int, int], list[float]] = {}
    for (source, target), liking in zip(pairs, liked, strict=True):
        start, end = boxes.centres[source], boxes.centres[target]
        options, length = liking + BENDS, np.hypot(*(end - start))
        curves = arc(start, end, options, int(np.clip(length / 6, 12, 60)))
        reach = boxes.halves + 8
        near = (boxes.centres + reach > curves.min(axis=(0, 1))) & (
            boxes.centres - reach < curves.max(axis=(0, 1))
        )
        near[[source, target]] = False
        clearance = boxes.take(near.all(axis=1)).clearance(curves).min(axis=1)
        cost = np.abs(BENDS) + 0.5 * np.maximum(7 - clearance, 0).sum(axis=1)
        # A second curve between the same two boxes must lie well beside the first.
        for other in used.get((source, target), []):
            cost += 0.3 * np.maximum(16 - np.abs(options - other) * length / 2, 0)
        direction = np.arctan2(*(end - start)[::-1])
        ways = direction + np.arctan(2 * options), direction + np.pi - np.arctan(2 * options)
        for node, way, is_head in zip((source, target), ways, (False, True), strict=True):
            for other, other_is_head in headings[node][-12:]:
                between = np.abs((way - other + np.pi) % (2 * np.pi) - np.pi)
                cost += (0.3 + 0.5 * (is_head + other_is_head)) * np.maximum(0.4 - between, 0)
        best = int(np.argmin(cost))
        bends.append(float(options[best]))
        used.setdefault((source, target), []).append(bends[-1])
        used.setdefault((target, source), []).append(-bends[-1])
        headings[source].append((ways[0][best], False))
        headings[target].append((ways[1][best], True))
    return bends


def route(boxes: Boxes, pairs: Sequence[tuple[int, int]], liked: Sequence[float]) -> list[np.ndarray]:
    """A curve for each pair, from the rim of one box to the rim of the other."""
    curves = []
    for pair, bend in zip(pairs, choose_bends(boxes, pairs, liked), strict=True):
        ends = boxes.take(list(pair))
        start, end = ends.centres
        curve = arc(start, end, bend, int(np.hypot(*(end - start))) + 8)
        outside = ends.clearance(curve).min(axis=1) > GAP
        curves.append(curve[outside] if outside.sum() > 2 else curve)
    return curves


def place_labels(curves: Sequence[np.ndarray], halves: np.ndarray, boxes: Boxes) -> np.ndarray:
    """A spot on each curve for its label, away from boxes, other labels and, if it can be, other curves."""
    along = np.linspace(0.15, 0.8, 27)
    dots = np.concatenate([curve[::4] for curve in curves])
    owners = np.concatenate([np.full(len(curve[::4]), index) for index, curve in enumerate(curves)])
    spots = np.zeros((len(curves), 2))
    for index in np.argsort([len(curve) for curve in curves], kind="stable"):
        curve, half = curves[index], halves[index]
        options = curve[(along * (len(curve) - 1)).astype(int)]
        covered = np.maximum(1.5 - Boxes(boxes.centres, boxes.halves + half).clearance(options), 0)
        near = (dots > options.min(axis=0) - half - 3) & (dots < options.max(axis=0) + half + 3)
        others = dots[near.all(axis=1) & (owners != index)]
        crossed = (Boxes(options, np.tile(half, (len(options), 1))).clearance(others) < 3).sum(axis=0)
        spots[index] = options[np.argmin(np.abs(along - 0.45) + 0.2 * crossed + 5 * covered.sum(axis=1))]
        boxes = Boxes(np.vstack([boxes.centres, spots[index]]), np.vstack([boxes.halves, half]))
    return spots
