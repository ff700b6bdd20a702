"""How often each edge comes back when the record is resampled in blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from causaldask.ensemble.default.inference import deliberate
from causaldask.ensemble.default.survey import Measurement
from causaldask.ensemble.default.testimony import Testimony, Witness, testify
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.learners.pooled.dispatch import AtOnce
from causaldask.learners.pooled.opinion import PooledLearner
from causaldask.learners.pooled.pool import Pool
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import Stretch


def count_edges(
    seeds: Sequence[tuple[int, int]],
    question: Question,
    learners: Mapping[str, Any],
    heuristic: str,
    record: Record,
    design: Measurement,
    *testimonies: Testimony,
) -> np.ndarray:
    """By (cause, effect): in how many of these replicates it is an edge. The terms stay the whole record's.

    A learner of the public protocol is run on each replicate's rows. Of a long series it keeps its testimony.
    """
    counts = np.zeros((record.terms.variables,) * 2, np.int32)
    outside = [name for name, learner in learners.items() if not isinstance(learner, PooledLearner)]
    for seed in seeds:
        replicate, voters = _resampled(record, np.random.default_rng(seed)), dict(learners)
        try:
            for name, testimony in zip(outside, testimonies, strict=True):
                if learners[name] is not None and record.pool is None:
                    job, stretch = f"learner {name} on a bootstrap replicate", replicate.sample.stretch
                    testimony = testify(
                        learners[name], job, None, design.used, record.terms.max_lag, question, stretch
                    )
                voters[name] = Witness(name, testimony)
            electorate, decision = deliberate(AtOnce(replicate), voters, record.periods, heuristic)
        except InputError:  # too few complete rows were drawn, so it keeps no edge
            continue
        counts[electorate.pairs.at] += decision.edges
    return counts


def _resampled(record: Record, rng: np.random.Generator) -> Record:
    if record.pool is None:
        sample = Sample.of(_blocks(record.sample, rng), record.terms).for_searching()
        return Record.of(sample, None, record.periods, record.assumptions)
    layers = list(record.pool.layers.values())
    drawn = Pool(
        {
            number: layers[pick]
            for number, pick in zip(
                record.pool.layers, rng.integers(len(layers), size=len(layers)), strict=True
            )
        }
    )
    return Record.of(record.sample, drawn, record.periods, record.assumptions)


def _blocks(sample: Sample, rng: np.random.Generator) -> Stretch:
    """Blocks of the root of the record's length, in time order, each led by the rows that its terms reach."""
    stretch, terms = sample.stretch, sample.terms
    steps, lead = len(stretch.time), terms.reach
    length = int(min(max(np.sqrt(steps), 2 * lead), steps // 4))
    starts = np.sort(rng.integers(1 - length, steps, (steps + length) // length))
    rows = starts[:, None] + np.arange(-lead, length)
    wanted = (rows >= terms.depth) & (rows < steps) & (np.arange(-lead, length) >= 0)
    drawn = stretch[rows.clip(0, steps - 1).ravel()]
    numbers = np.where(wanted.ravel(), np.maximum.accumulate(drawn.partition), -1)
    return replace(
        drawn, values=np.ascontiguousarray(drawn.values), partition=np.where(drawn.partition < 0, -1, numbers)
    )
