"""Directions for same-step links from the shape of the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np


def oriented_by_rules(
    adjacent: Mapping[int, Sequence[int]], triples: Iterable[tuple[int, int, int, bool]], size: int
) -> np.ndarray:
    """Arrows by (cause, effect): the collider rule, then Meek's (1995) three. A link in conflict gets none.

    `adjacent` lists each variable's linked columns; those from `size` on are lagged. A triple is open, and is
    (column, middle, variable, whether both links point at the middle).
    """
    arrows, linked, chains = np.zeros((size, size), bool), np.zeros((size, size), bool), []
    for variable, columns in adjacent.items():
        linked[[column for column in columns if column < size], variable] = True
    for column, middle, variable, collider in triples:
        if collider:
            arrows[[variable, column if column < size else variable], middle] = True
        else:
            chains.append((column, middle, variable))
    while True:
        sure, fresh = arrows & ~arrows.T, np.zeros((size, size), bool)
        open_ = linked & ~arrows & ~arrows.T
        for column, middle, variable in chains:
            fresh[middle, variable] |= column >= size or sure[column, middle]
        for one, other in np.argwhere(open_):
            between = np.flatnonzero(open_[one] & sure[:, other])
            unlinked = ~linked[np.ix_(between, between)] & ~np.eye(len(between), dtype=bool)
            fresh[one, other] |= (sure[one] & sure[:, other]).any() or unlinked.any()
        if not (fresh & open_).any():
            return sure
        arrows |= fresh & open_
