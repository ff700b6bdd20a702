"""Choose the longest lags from the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.dispatch import AtOnce
from causaldask.learners.pooled.proposals import propose
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.screens import look_at_pairs
from causaldask.learners.pooled.stretch import BETWEEN, Stretch
from causaldask.learners.pooled.terms import WINDOW, Terms

MOST_STEPS, MOST_COLUMNS = 16_384, 600  # of the trial that chooses max_lag
MOST_SCANNED = 2**28  # pairs times steps, up to which long delays are sought


def longest_lag(stretch: Stretch, max_lag: int | None) -> int:
    """How far single lags and windows are sought. Within a realisation, half of its steps must remain."""
    size, steps = stretch.values.shape
    if max_lag is not None or size**2 * steps > MOST_SCANNED:
        return max_lag or 0
    inside = stretch.time != BETWEEN
    longest_run = np.bincount(stretch.start[inside]).max()
    return int(min(constants.LONGEST_LAG, inside.sum() * constants.LAG_SHARE, longest_run // 2))


def choose_max_lag(stretch: Stretch, terms: Terms, assumptions: LinkAssumptions) -> int:
    """The longest near lag at which one variable plainly drives another, and at least the usual."""
    size, affordable = terms.variables, int((stretch.partition >= 0).sum() * constants.LAG_SHARE)
    named = (
        np.argmax(assumptions.allowed.any(axis=(0, 1))),
        *np.flatnonzero(assumptions.required_at.any(axis=(0, 1))),
    )
    shortest = int(max(np.clip(affordable, 1, constants.USUAL_LAG), *named))
    longest = min(constants.LONGEST_DENSE_LAG, affordable, terms.longest_lag, MOST_COLUMNS // size)
    if longest <= shortest:
        return shortest
    glance = stretch[: MOST_STEPS + int(np.argmax(stretch.partition >= 0))]
    sample = Sample.of(glance, replace(terms, max_lag=longest)).for_searching()
    # The search takes a false link in one run of a hundred.
    strict = replace(assumptions, required=np.zeros_like(assumptions.required), search_level=0.01 / size**2)
    models = propose(sample, range(size), *look_at_pairs(AtOnce(sample)), strict)
    lags = [
        rows[(rows[:, 2] > WINDOW) & (rows[:, :2] % size != target).any(axis=1), :2].ravel() // size
        for target, rows in models.items()
    ]
    near = np.concatenate(lags)
    return int(near[near <= longest].max(initial=shortest))
