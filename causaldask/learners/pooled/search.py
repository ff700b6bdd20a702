"""The sparse search for the terms that drive a target."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.prices import PriceList
from causaldask.learners.pooled.terms import Terms
from causaldask.stats.least_squares import Regression
from causaldask.stats.stepwise import Gram, Selection, stepwise

MOST_TERMS = 100
MOST_AT_ONCE = 40  # variables from which a search can afford to start

GramFor = Callable[[int, np.ndarray], Gram]  # a target's Gram, exact at least for these columns


def search(
    gram_for: GramFor, prices: PriceList, target: int, markov: bool = False, known: Sequence[int] = ()
) -> tuple[Selection, Gram]:
    """From the `known` columns, or none, upward and, where it is cheap, from every variable downward.

    Slow causes can hide each other until both are in the model. And the own past of a smooth series can
    stand in for its causes, so there a search also starts from the best model of the last step alone.
    With `markov`, that model is returned.
    """
    terms, assumptions = prices.terms, prices.assumptions
    size, penalties = terms.variables, prices.into(target)
    causes, lags = np.nonzero(assumptions.required_at[:, target, : terms.depth])
    fixed = [target + size, *(lags * size + causes)[lags > 0].tolist()]
    anchors = np.array(list(dict.fromkeys([*fixed, *known])))
    gram = gram_for(target, anchors)

    def from_(start: list[int], last_step: bool = markov) -> Selection:
        most = min(MOST_TERMS, gram.count // constants.ROWS_PER_TERM)
        own = (
            np.where(terms.rows[:, :2].max(axis=1) < 2 * size, penalties, np.inf) if last_step else penalties
        )
        return stepwise(gram, target, own, most, fixed, [c for c in start if c not in fixed], size)

    everyone = size + np.flatnonzero(np.isfinite(penalties[size : 2 * size]))
    starts = [[column for column in known if penalties[column] < np.inf]]
    starts += [everyone.tolist()] if 2 < len(everyone) <= min(gram.count // 10, MOST_AT_ONCE) else []
    if is_smooth(gram, terms, target) and not markov:
        starts.append(from_([], last_step=True).columns.tolist())
    model = min(map(from_, starts), key=lambda model: model.cost)
    absent = set(np.flatnonzero(assumptions.required[:, target])) - set(terms.causes[model.columns].ravel())
    for cause in sorted(absent):
        if len(
            own := [
                c
                for c in range(cause + size, size * terms.depth, size)
                if penalties[c] < np.inf and (c < 2 * size or not markov)
            ]
        ):
            fixed.append(own[np.argmax(np.abs(model.t_values[own]))])
    needed = {*model.columns.tolist(), *fixed}
    exact = gram if needed <= {*anchors.tolist()} else gram_for(target, np.array(sorted(needed)))
    if absent or exact is not gram:
        gram = exact
        model = from_(model.columns.tolist())
    return model, gram


def is_smooth(gram: Gram, terms: Terms, target: int) -> bool:
    """Its own past leaves little, and much less with two lags than with one."""
    own = target + terms.variables * np.arange(min(terms.depth, 2) + 1)
    scatter = gram.block(own)
    if not (two := Regression.of_first(scatter, gram.count).residual[0]) < constants.SMOOTH * scatter[0, 0]:
        return False
    return bool(two < (1 - constants.SMOOTH) * Regression.of_first(scatter[:2, :2], gram.count).residual[0])
