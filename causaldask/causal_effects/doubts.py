"""Which effects the data cannot settle, and the words that say so."""

from __future__ import annotations

import numpy as np
import pandas as pd

from causaldask.causal_effects.model.equations import SPARE_ROWS
from causaldask.causal_effects.model.measures import Slopes
from causaldask.causal_effects.model.structure import Structure, closure
from causaldask.wording import listed

# By rising precedence. Saved results hold these positions.
STATUSES = ("identified", "direction unknown", "hidden driver", "untested")
IDENTIFIED, UNDIRECTED, CONFOUNDED, UNTESTED = range(len(STATUSES))
EXPLANATIONS = {
    UNDIRECTED: "not identified, as a same-step link of the cause may point either way; the estimate "
    "averages the directions, and the interval spans them (settle it with forbidden or graph)",
    CONFOUNDED: "not identified by the graph, as the cause shares a hidden driver with the effect or with a "
    "variable on the way; the estimate rests on a model of that driver",
    UNTESTED: "untested, as one of the two never varies, or they are not recorded together",
}
UNMODELLED = {
    ("interaction", "varying"): "the link is not the same at all times, and its effect here is the average; "
    "where or season can take it apart",
    (
        "spread",
        "variance",
    ): "the link acts on how much the effect varies, but effects are changes in the mean",
}


def statuses(structure: Structure, slopes: Slopes, overlap: np.ndarray, varies: np.ndarray) -> np.ndarray:
    """By (cause, effect). `overlap` counts the rows that have both."""
    steps, same_step = np.eye(structure.size, dtype=bool), np.zeros(overlap.shape, bool)
    steps[slopes.cause, slopes.effect] = True
    same_step[slopes.cause[slopes.lag == 0], slopes.effect[slopes.lag == 0]] = True
    reach, status = closure(steps).astype(np.float32), np.full(overlap.shape, IDENTIFIED, np.int8)
    status[(same_step & same_step.T) @ reach > 0] = UNDIRECTED
    status[structure.confounded() @ reach > 0] = CONFOUNDED
    status[(overlap < SPARE_ROWS) | ~varies | ~varies[:, None]] = UNTESTED
    return status


def beyond_the_model(edges: pd.DataFrame) -> list[str]:
    """A line for each kind of edge that a sum of curves does not describe."""
    lines = []
    for kinds, explanation in UNMODELLED.items():
        chosen = edges[edges["kind"].isin(kinds)]
        if len(chosen):
            lines.append(f"{listed(chosen['cause'] + ' -> ' + chosen['effect'])}: {explanation}")
    return lines


def describe(status: np.ndarray, causes: np.ndarray, effects: np.ndarray) -> list[str]:
    """A line for each kind of doubt among these pairs."""
    lines = []
    for kind, explanation in EXPLANATIONS.items():
        pairs = [(causes[i], effects[j]) for i, j in np.argwhere(status == kind).tolist()]
        if named := [f"{cause} -> {effect}" for cause, effect in pairs if cause != effect]:
            lines.append(f"{listed(named)}: {explanation}")
    return lines
