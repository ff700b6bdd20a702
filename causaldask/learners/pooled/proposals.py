"""Propose terms beyond the lagged values, round by round for as long as a target's model takes them."""

from __future__ import annotations

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.prices import PriceList
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.scanner import Scanner
from causaldask.learners.pooled.screens import Screens, scores, unit_variance
from causaldask.learners.pooled.search import is_smooth, search
from causaldask.learners.pooled.terms import BACKGROUND, NO_TERMS

ROUNDS = 4


def propose(
    sample: Sample, targets: range, screens: Screens, mutual: np.ndarray, assumptions: LinkAssumptions
) -> dict[int, np.ndarray]:
    """Each target's terms on the sample, found round by round for as long as its model takes new ones."""
    sample = sample.extended(_background(sample, targets, screens, mutual, assumptions))
    scanner, prices = Scanner(sample, targets, screens, assumptions), PriceList(assumptions, sample.terms)
    smooth = [target for target in targets if is_smooth(sample.gram, sample.terms, target)]
    for group, markov in ((smooth, True), (targets, False)):
        models = {t: search(sample.gram_for, prices, t, markov)[0] for t in group}
        changed = {target: model for target, model in models.items() if assumptions.wanted[target]}
        for _ in range(ROUNDS):
            if not changed or sample.gram.count < constants.FEWEST_ROWS:
                break
            offers = scanner.offers(sample, changed)
            offered = {tuple(row) for offer in offers.values() for row in offer}
            fresh = offered - set(map(tuple, sample.terms.extras))
            sample = sample.extended(np.array(sorted(fresh), int).reshape(-1, 3))
            prices = PriceList(assumptions, sample.terms) if fresh else prices
            refits = {t: search(sample.gram_for, prices, t, markov)[0] for t in offers}
            changed = {
                t: model for t, model in refits.items() if set(model.columns) != set(models[t].columns)
            }
            models |= changed
    return {target: sample.terms.rows[model.columns] for target, model in models.items()}


def _background(
    sample: Sample, targets: range, screens: Screens, mutual: np.ndarray, assumptions: LinkAssumptions
) -> np.ndarray:
    """The running means of the variables that share slow swings with the targets, unless links
    explain those.
    """
    size, shared = sample.terms.variables, mutual[targets].T
    # Chance makes one linked pair in twenty mutual, and one other in 400. A driver reaches three pairs or
    # more.
    if np.count_nonzero(mutual) / 2 < min(3, size - 1) + size**2 / 100 - 1 / 2 or not shared.any():
        return NO_TERMS
    prices = PriceList(assumptions, sample.terms)
    models = {t: search(sample.gram_for, prices, t)[0] for t in targets}
    errors = np.array(
        [unit_variance(sample.errors(t, model.columns, model.slopes)) for t, model in models.items()]
    )
    if scores(screens.slow_means, errors)[shared].mean() < constants.NOTABLE / 2:
        return NO_TERMS
    slow = np.union1d(np.flatnonzero(shared.any(axis=1)), np.array(targets)[shared.any(axis=0)])
    rows = [(size + v, steps * size + v, BACKGROUND) for v in slow for steps in constants.BACKGROUND_STEPS]
    return np.array(rows, int).reshape(-1, 3)
