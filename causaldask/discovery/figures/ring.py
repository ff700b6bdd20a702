"""Variables around a circle, in an order that makes few links cross."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

STARTS = 12


def ring_order(count: int, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """The place of each variable: the depth-first order, from one of a few starts, with the shortest links.

    In such an order, the links of a tree never cross.
    """
    import networkx as nx

    def from_start(start: int) -> np.ndarray:
        graph = nx.empty_graph([start, *range(count)])
        graph.add_edges_from(pairs)
        return np.argsort(list(nx.dfs_preorder_nodes(graph)))

    def length(places: np.ndarray) -> float:
        apart = np.abs(np.diff(places[np.array(pairs, int).reshape(-1, 2)]))
        return np.sqrt(np.minimum(apart, count - apart)).sum()

    return min([np.arange(count), *map(from_start, range(min(count, STARTS)))], key=length)


def directions(places: np.ndarray) -> np.ndarray:
    """Unit vectors, clockwise from the top; two variables lie side by side."""
    angles = (np.pi if len(places) == 2 else np.pi / 2) - 2 * np.pi * places / len(places)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def radius_for(outward: np.ndarray, halves: np.ndarray, gap: float) -> float:
    """The smallest radius that leaves `gap` between any two boxes."""
    first, second = np.triu_indices(len(outward), 1)
    apart = np.maximum(np.abs(outward[first] - outward[second]), 1e-9)
    return float(((halves[first] + halves[second] + gap) / apart).min(axis=1).max(initial=0))
