"""A direction for every same-step link, for the libraries that need a graph without cycles."""

from __future__ import annotations

import warnings

import numpy as np
import xarray as xr

from causaldask.errors import CausalDaskWarning
from causaldask.wording import listed


def acyclic_links(dataset: xr.Dataset, orient: bool) -> np.ndarray:
    """Links by (cause, effect, lag). With `orient`, the undirected ones are among them."""
    links, names = dataset["link"].values.copy(), dataset["cause"].values
    arrows, lines = links[..., 0].copy(), dataset["undirected"].values & orient
    sizes = np.nan_to_num(np.abs(dataset["link_strength"].values[..., 0]))
    for cause, effect in (cut := _break_cycles(arrows, sizes)):
        arrows[cause, effect] = False
    if cut:
        warnings.warn(
            "same-step links form a cycle, so its weakest is left out: "
            + listed(f"{names[cause]} -> {names[effect]}" for cause, effect in cut),
            CausalDaskWarning,
            stacklevel=4,
        )
    links[..., 0] = _extend(arrows, lines, np.argsort(names))
    return links


def _break_cycles(arrows: np.ndarray, sizes: np.ndarray) -> list[tuple[int, int]]:
    import networkx as nx

    graph, cut = nx.DiGraph(np.argwhere(arrows).tolist()), []
    while not nx.is_directed_acyclic_graph(graph):
        cut.append(min(nx.find_cycle(graph), key=lambda pair: sizes[pair]))
        graph.remove_edge(*cut[-1])
    return cut


def _extend(arrows: np.ndarray, lines: np.ndarray, by_name: np.ndarray) -> np.ndarray:
    """Dor and Tarsi (1992): peel off variables that drive no other, if possible making no new collider."""
    arrows, adjacent = arrows.copy(), arrows | arrows.T | lines | np.eye(len(arrows), dtype=bool)
    left = adjacent.sum(axis=1) > 1

    def makes_no_collider(sink: int) -> bool:
        return bool(adjacent[np.ix_(lines[sink] & left, adjacent[sink] & left)].all())

    while left.any():
        sinks = by_name[(left & ~arrows[:, left].any(axis=1))[by_name]][::-1]
        sink = next(filter(makes_no_collider, sinks), sinks[0])
        arrows[lines[sink] & left, sink], left[sink] = True, False
    return arrows
