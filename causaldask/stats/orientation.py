"""Directions for same-step links from the shape of the graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

Triple = tuple[
    int, int, int, bool
]  # a column, a middle, a variable, and whether both links point at the middle


def oriented_by_rules(
    adjacent: Mapping[int, Sequence[int]], triples: Iterable[Triple], size: int
) -> frozenset[tuple[int, int]]:
    """Arrows (cause, effect): the collider rule, then Meek's (1995) three. A link in conflict gets none.

    `adjacent` lists each variable's linked columns; those from `size` on are lagged. The triples are open.
    """
    arrows, chains = set[tuple[int, int]](), []
    linked = {
        (column, variable) for variable, columns in adjacent.items() for column in columns if column < size
    }
    for column, middle, variable, collider in triples:
        if collider:
            arrows |= {(variable, middle), (column if column < size else variable, middle)}
        else:
            chains.append((column, middle, variable))
    while True:
        sure, causes = frozenset(pair for pair in arrows if pair[::-1] not in arrows), defaultdict(list)
        for cause, effect in sure:
            causes[effect].append(cause)
        open_ = {pair for pair in linked - arrows if pair[::-1] not in arrows}
        fresh = {
            (middle, end) for column, middle, end in chains if column >= size or (column, middle) in sure
        }
        for one, other in open_:
            between = [cause for cause in causes[other] if (one, cause) in open_]
            by_a_path = any((one, cause) in sure for cause in causes[other])
            if by_a_path or not linked.issuperset(combinations(between, 2)):
                fresh.add((one, other))
        if not fresh & open_:
            return sure
        arrows |= fresh & open_
