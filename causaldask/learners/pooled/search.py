"""The sparse search for the terms that drive a target."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.terms import Terms
from causaldask.stats.stepwise import Gram, Selection, stepwise

MOST_TERMS = 100
MOST_AT_ONCE = 40  # variables from which a search can afford to start

GramFor = Callable[[int, np.ndarray], Gram]  # a target's Gram, exact at least for these columns


def search(
    gram_for: GramFor, terms: Terms, assumptions: LinkAssumptions, target: int
) -> tuple[Selection, Gram]:
    """From nothing upward and, where it is cheap, from every variable downward.

    Slow causes can hide each other until both are in the model.
    """
    size, penalties = terms.variables, assumptions.penalties(terms, target)
    causes, lags = np.nonzero(assumptions.required_at[:, target, : terms.depth])
    fixed = [target + size, *(lags * size + causes)[lags > 0].tolist()]
    gram = gram_for(target, np.array(fixed))

    def from_(start: list[int]) -> Selection:
        most = min(MOST_TERMS, gram.count // constants.ROWS_PER_TERM)
        return stepwise(gram, target, penalties, most, fixed, [c for c in start if c not in fixed], size)

    everyone = (size + np.flatnonzero(np.isfinite(penalties[size : 2 * size]))).tolist()
    starts = [[], everyone] if 2 < len(everyone) <= min(gram.count // 10, MOST_AT_ONCE) else [[]]
    model = min(map(from_, starts), key=lambda model: model.cost)
    absent = set(np.flatnonzero(assumptions.required[:, target])) - set(terms.causes[model.columns].ravel())
    for cause in sorted(absent):
        if len(own := [c for c in range(cause + size, size * terms.depth, size) if penalties[c] < np.inf]):
            fixed.append(own[np.argmax(np.abs(model.t_values[own]))])
    exact = gram_for(target, np.union1d(model.columns, fixed).astype(int))
    if absent or exact is not gram:
        gram = exact
        model = from_(model.columns.tolist())
    return model, gram
