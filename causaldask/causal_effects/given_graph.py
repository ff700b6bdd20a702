"""A graph that the user supplies, as a list of links."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causaldask.discovery.truth import read_link_table, spelt_as
from causaldask.errors import InputError
from causaldask.options.base import checked, integer, suggest

COLUMNS = ["cause", "effect", "lag"]
FORMS = "a table or CSV file of cause, effect and lag, a result of discover or its file, or a tigramite graph"
# Tigramite states a same-step link from both ends. The marks that point back add nothing.
MAY_CAUSE = ("-->", "o->", "+->", "o-o", "x-x", "x->", "o--", "--o", "x--", "--x")
MAY_SHARE_A_DRIVER = ("<->", "o->", "+->")
POINTS_BACK = ("<--", "<-o", "<-+", "<-x")


class GivenLink(NamedTuple):
    """Its ends are positions among the variables."""

    cause: int
    effect: int
    lag: int


@dataclass(frozen=True)
class GivenGraph:
    """A same-step link that is listed both ways has no known direction.

    confounded : pairs that may share a hidden driver, which reaches the second `lag` steps after the first.
    own_past_open : it is a table that, like a list of edges, says nothing of any variable's own past.
    """

    links: list[GivenLink]
    confounded: list[GivenLink]
    max_lag: int
    own_past_open: bool = False


def read_graph(graph: Any, names: tuple[str, ...]) -> GivenGraph:
    """From any of the forms but a result."""
    if isinstance(graph, str | os.PathLike):
        graph = read_link_table(graph)
    if isinstance(graph, Mapping) and isinstance(graph.get("graph"), np.ndarray):
        return _from_marks(graph["graph"], [_position(name, names) for name in graph.get("var_names", names)])
    if isinstance(graph, np.ndarray) and graph.ndim == 3:
        return _from_marks(graph, list(range(len(names))))
    if isinstance(graph, Mapping):
        return _from_parents(graph, names)
    links = [
        GivenLink(_position(cause, names), _position(effect, names), checked("a link's lag", integer(0), lag))
        for cause, effect, lag in _rows(graph)
    ]
    return GivenGraph(links, [], _longest(links), all(link.cause != link.effect for link in links))


def _rows(graph: Any) -> list[Any]:
    if isinstance(graph, pd.DataFrame):
        table = graph.rename(columns=lambda name: str(name).strip().lower())
        if any(list(table).count(column) != 1 for column in COLUMNS):
            raise InputError(f"the graph needs the columns cause, effect and lag, but has {list(graph)}")
        return list(table[COLUMNS].itertuples(index=False))
    rows = list(graph) if isinstance(graph, Iterable) else [graph]
    if not all(isinstance(row, tuple | list | np.ndarray) and len(row) == 3 for row in rows):
        raise InputError(f"graph must be (cause, effect, lag) links, {FORMS}")
    return rows


def _from_marks(marks: np.ndarray, positions: list[int]) -> GivenGraph:
    """By (cause, effect, lag): tigramite's marks, or numbers that are zero where there is no link."""
    if marks.ndim != 3 or marks.shape[:2] != (len(positions),) * 2 or not marks.size:
        size = len(positions)
        raise InputError(
            f"the graph's shape is {marks.shape}, and {size} variables need ({size}, {size}, lags)"
        )
    marks = np.where(marks != 0, "-->", "") if marks.dtype.kind in "biuf" else marks.astype(str)
    if unknown := set(marks.ravel().tolist()) - {"", *MAY_CAUSE, *MAY_SHARE_A_DRIVER, *POINTS_BACK}:
        raise InputError(
            f"the graph has the mark {min(unknown)!r}, which is not a link such as '-->' or 'o-o'"
        )
    if np.isin(marks[..., 1:], POINTS_BACK).any():
        raise InputError(
            "the graph has a lagged link that points back in time: it is by (cause, effect, lag)"
        )

    def arrows(kinds: tuple[str, ...]) -> list[GivenLink]:
        return [
            GivenLink(positions[i], positions[j], lag)
            for i, j, lag in np.argwhere(np.isin(marks, kinds)).tolist()
        ]

    links = arrows(MAY_CAUSE)
    links += [GivenLink(j, i, 0) for i, j, _ in arrows(POINTS_BACK)]
    links += [GivenLink(j, i, 0) for i, j, lag in arrows(("o-o", "x-x")) if lag == 0]
    confounded = arrows(MAY_SHARE_A_DRIVER)
    confounded = [
        a for a in confounded if a.lag or a.cause < a.effect or (a.effect, a.cause, 0) not in confounded
    ]
    return GivenGraph(links, confounded, marks.shape[2] - 1)


def _from_parents(parents: Mapping[Any, Any], names: tuple[str, ...]) -> GivenGraph:
    """Tigramite's {effect: [(cause, -lag), ...]}, by position."""
    try:
        links = [GivenLink(int(i), int(j), -int(lag)) for j, own in parents.items() for i, lag in own]
    except (TypeError, ValueError):
        raise InputError(f"graph must be {{effect: [(cause, -lag), ...]}} by position, {FORMS}") from None
    if any(min(link) < 0 or max(link[:2]) >= len(names) for link in links):
        raise InputError(
            f"the graph's parents must be (cause, -lag), with variables from 0 to {len(names) - 1}"
        )
    return GivenGraph(links, [], _longest(links))


def _longest(links: list[GivenLink]) -> int:
    return max((link.lag for link in links), default=0)


def _position(name: object, names: tuple[str, ...]) -> int:
    if (spelt := spelt_as(str(name), names)) not in names:
        raise InputError(f"the graph names {spelt!r}, which the data lack{suggest(spelt, names)}")
    return names.index(spelt)
