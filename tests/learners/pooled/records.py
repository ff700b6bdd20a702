"""Stretches and records made straight from (variable, step) arrays."""

import numpy as np

from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.baseline import fit_baseline
from causaldask.learners.pooled.dispatch import AtOnce
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import Stretch
from causaldask.learners.pooled.terms import NO_TERMS, Terms, fit_curves

MEMORY = 0.5  # of the stand-ins


def stretch_of(values, partition=None, time=None):
    size, steps = values.shape
    partition = np.zeros(steps, int) if partition is None else partition
    return Stretch.of(
        values.copy(), partition, np.arange(steps) if time is None else time, np.full(size, MEMORY)
    )


def terms_of(stretch, max_lag, extras=NO_TERMS):
    curves = fit_curves(stretch.values)
    return Terms(len(curves), max_lag, max_lag, curves, np.array([[12.0, 0.0]]), np.array(extras))


def opinion_of(learner, values, max_lag):
    size, stretch = len(values), stretch_of(values / values.std(axis=1, keepdims=True))
    allowed = np.repeat(~np.eye(size, dtype=bool)[..., None], 2, axis=2)
    nothing = np.zeros_like(allowed)
    assumptions = LinkAssumptions(allowed, nothing, nothing[..., 0], np.ones(size, bool))
    record = Record.of(Sample.of(stretch, terms_of(stretch, max_lag)), None, 1, assumptions)
    baseline = fit_baseline(AtOnce(record))
    return learner.opine(AtOnce(record), baseline).on(baseline.pairs)


def square(by_pair):
    return by_pair.reshape(round(len(by_pair) ** 0.5), -1)


def simulated(links, size, steps, seed):
    """`links` are slopes by (cause, effect, lag). Within a step, a cause comes before its effect."""
    values = np.random.default_rng(seed).standard_normal((size, steps + 50))
    ordered = sorted(links.items(), key=lambda link: link[0][1])
    for step in range(5, steps + 50):
        for (cause, effect, lag), slope in ordered:
            values[effect, step] += slope * values[cause, step - lag]
    return values[:, 50:]
