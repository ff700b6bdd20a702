"""Choose the longest lag from the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causaldask.learners.whole.proposals import propose
from causaldask.learners.whole.sample import Sample, Stretch
from causaldask.learners.whole.search import Prior, search_target
from causaldask.learners.whole.terms import Terms

LONGEST = 24
USUAL = 3
MOST_STEPS = 16_384
MOST_COLUMNS = 600


def choose_max_lag(stretch: Stretch, curves: np.ndarray, prior: Prior) -> int:
    """The longest lag of a term that is beyond doubt, but at least three if the record allows."""
    size, samples = len(curves), int((stretch.partition >= 0).sum())
    shortest = int(np.clip(samples // 20, 1, USUAL))
    longest = min(LONGEST, samples // 20, MOST_COLUMNS // size)
    if longest <= shortest:
        return shortest
    glance = stretch[: MOST_STEPS + int(np.argmax(stretch.partition >= 0))]
    strict = replace(prior, level=0.005 / size**2, required=np.zeros_like(prior.required), own_penalty=20.0)
    sample = Sample.of(glance, Terms(size, longest, curves, np.empty((0, 3), int)))
    sample = sample.extended(propose(sample, strict, range(size)))
    models = [search_target(sample.gram, sample.terms, strict, target) for target in range(size)]
    lags = sample.terms.lags[np.concatenate([model.columns for model in models])]
    return int(np.clip(lags.max(initial=0), shortest, longest))
