"""Where boxes, curves and labels go so that they keep clear of each other. All lengths are in points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

BENDS = np.array([0, *np.outer([0.03, 0.06, 0.1, 0.15, 0.22, 0.32, 0.48, 0.7], [1, -1]).ravel()])
GAP, CLEAR = 2.5, 7
HEAD = 9  # the length of the largest arrowhead
# How far each point of each curve lies where it should not.
Trespass = Callable[[np.ndarray], np.ndarray]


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

    def adding(self, centres: np.ndarray, halves: np.ndarray) -> Boxes:
        return Boxes(np.vstack([self.centres, centres]), np.vstack([self.halves, halves]))


def spread(boxes: Boxes, frame: np.ndarray, gap: float = 30) -> Boxes:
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


def arc(start: np.ndarray, end: np.ndarray, bend: float | np.ndarray, spacing: float) -> np.ndarray:
    """By (..., sample, x or y). A positive bend bulges to the left of the way from start to end."""
    way = end - start
    length = np.hypot(*way) * np.hypot(1, 1.5 * np.median(bend))
    along = np.linspace(0, 1, int(length / spacing) + 8)[:, None]
    sideways = np.asarray(bend)[..., None, None] * (-way[1], way[0])
    return start + along * way + 2 * along * (1 - along) * sideways


def route(
    boxes: Boxes, pairs: Sequence[tuple[int, int]], liked: Sequence[float], trespass: Trespass | None = None
) -> list[np.ndarray]:
    """For each pair, a curve from rim to rim. It bends as `liked`, or as near that as keeps it clear."""
    curves = []
    taken: dict[tuple[int, int], list[float]] = defaultdict(list)
    headings: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for (source, target), liking in zip(pairs, liked, strict=True):
        ends = boxes.take([source, target])
        start, end = ends.centres
        bends, length = liking + BENDS * max(1, 1.5 * abs(liking)), np.hypot(*(end - start))
        trials = arc(start, end, bends, 6)
        cost = np.abs(BENDS) * (1 + length / 150) + _collisions(trials, boxes, [source, target])
        if trespass:
            cost += np.maximum(trespass(trials), 0).max(axis=1)
        # A second curve between the same two boxes must lie well beside the first.
        for other in taken[source, target]:
            cost += 0.3 * np.maximum(16 - np.abs(bends - other) * length / 2, 0)
        direction = np.arctan2(*(end - start)[::-1])
        leaving, arriving = direction + np.arctan(2 * bends), direction + np.pi - np.arctan(2 * bends)
        cost += _crowding(leaving, False, headings[source]) + _crowding(arriving, True, headings[target])

        best = np.argmin(cost)
        taken[source, target].append(bends[best])
        taken[target, source].append(-bends[best])
        headings[source].append((leaving[best], False))
        headings[target].append((arriving[best], True))
        curve = arc(start, end, bends[best], 1)
        outside = ends.clearance(curve).min(axis=1) > GAP
        curves.append(curve[outside] if outside.sum() > 2 else curve)
    return curves


def _collisions(trials: np.ndarray, boxes: Boxes, own: list[int]) -> np.ndarray:
    low, high = trials.min(axis=(0, 1)) - CLEAR, trials.max(axis=(0, 1)) + CLEAR
    near = ((boxes.centres + boxes.halves > low) & (boxes.centres - boxes.halves < high)).all(axis=1)
    near[own] = False
    clearance = boxes.take(near).clearance(trials).min(axis=1)
    return (3 * np.maximum(1 - clearance / CLEAR, 0) ** 2).sum(axis=1)


def _crowding(angles: np.ndarray, is_head: bool, others: list[tuple[float, bool]]) -> np.ndarray:
    """Curves should meet a box at different angles, and arrowheads most of all."""
    cost = np.zeros_like(angles)
    for other, other_is_head in others[-12:]:
        between = np.abs((angles - other + np.pi) % (2 * np.pi) - np.pi)
        cost += (0.3 + 0.5 * (is_head + other_is_head)) * np.maximum(0.4 - between, 0)
    return cost


def place_labels(curves: Sequence[np.ndarray], halves: np.ndarray, boxes: Boxes) -> np.ndarray:
    """A spot for each curve's label, away from boxes, arrowheads, other labels and, if it can be, curves."""
    dots = np.concatenate([curve[::4] for curve in curves])
    owners = np.concatenate([np.full(len(curve[::4]), index) for index, curve in enumerate(curves)])
    heads = np.array([curve[-HEAD:].mean(axis=0) for curve in curves])
    boxes = boxes.adding(heads, np.full_like(heads, HEAD / 2 - 1))
    spots = np.zeros((len(curves), 2))
    for index in np.argsort([len(curve) for curve in curves], kind="stable"):
        half = halves[index]
        options, dislike = _label_options(curves[index], half)
        covered = np.maximum(1.5 - Boxes(boxes.centres, boxes.halves + half).clearance(options), 0)
        near = (dots > options.min(axis=0) - half - 3) & (dots < options.max(axis=0) + half + 3)
        others = dots[near.all(axis=1) & (owners != index)]
        crossed = (Boxes(options, np.tile(half, (len(options), 1))).clearance(others) < 3).sum(axis=0)
        spots[index] = options[np.argmin(dislike + 0.2 * crossed + 5 * covered.sum(axis=1))]
        boxes = boxes.adding(spots[index], half)
    return spots


def _label_options(curve: np.ndarray, half: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spots along a curve, and how much each is disliked. A short curve has some on either side too."""
    along = np.linspace(0.15, 0.8, 27)
    spots, dislike = curve[(along * (len(curve) - 1)).astype(int)], np.abs(along - 0.45)
    if len(curve) > 2 * (half.max() + HEAD):
        return spots, dislike
    way = curve[-1] - curve[0]
    normal = way[::-1] * (-1, 1) / max(np.hypot(*way), 1e-9)
    aside = normal * (np.abs(normal) @ (half + HEAD / 2) + 1)
    return np.vstack([spots, spots + aside, spots - aside]), np.concatenate([dislike, *[dislike + 2] * 2])
