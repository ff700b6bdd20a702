"""Variables around a circle, in an order that makes few links cross."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


def ring_order(count: int, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """The place of each variable. Variables move, one at a time, only where that shortens the links."""
    linked = np.zeros((count, count))
    for pair in pairs:
        linked[pair] = linked[pair[::-1]] = 1
    steps = np.abs(np.arange(count)[:, None] - np.arange(count))
    length = np.minimum(steps, count - steps) ** 0.7
    first, second = np.nonzero(np.triu(linked))
    places, slots = np.arange(count), np.arange(count)[:, None]
    for _ in range(8):
        before = places
        for variable in np.flatnonzero(linked.any(axis=1)):
            closed_up = places - (places > places[variable])
            trials = closed_up + (closed_up >= slots)
            trials[:, variable] = slots[:, 0]
            cost = length[trials[:, first], trials[:, second]].sum(axis=1)
            if cost.min() < cost[places[variable]] - 1e-9:
                places = trials[np.argmin(cost)]
        if before is places:
            break
    return places


def directions(places: np.ndarray) -> np.ndarray:
    """Unit vectors, clockwise from the top; two variables lie side by side."""
    angles = (np.pi if len(places) == 2 else np.pi / 2) - 2 * np.pi * places / len(places)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def radius_for(outward: np.ndarray, halves: np.ndarray, gap: float) -> float:
    """The smallest radius that leaves `gap` between any two boxes."""
    first, second = np.triu_indices(len(outward), 1)
    apart = np.maximum(np.abs(outward[first] - outward[second]), 1e-9)
    return float(((halves[first] + halves[second] + gap) / apart).min(axis=1).max(initial=0))
