"""How often each edge comes back when the record is resampled in blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causaldask.ensemble.default.inference import decide
from causaldask.ensemble.default.testimony import Testimony, opinion_from, testify
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.learners.base import Learner
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.opinion import Opinion, PooledLearner
from causaldask.learners.pooled.pool import Pool
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.stretch import Stretch


@dataclass(frozen=True)
class Witness:
    """A learner of the public protocol, run on a replicate's rows.

    Of a long series it keeps its `testimony`.
    """

    learner: Learner | None
    question: Question
    used: np.ndarray
    testimony: Testimony
    name: str
    by_target: bool = False
    nonlinear: bool = True

    def judge(self, record: Record, baseline: Baseline, targets: range) -> Opinion:
        testimony = self.testimony
        if self.learner is not None and record.pool is None:
            job = f"learner {self.name} on a bootstrap replicate"
            testimony = testify(
                self.learner, job, None, self.used, record.terms.max_lag, self.question, record.sample.stretch
            )
        return opinion_from(testimony, record, baseline)


def count_edges(
    seeds: Sequence[tuple[int, int]], heuristic: str, record: Record, learners: Sequence[PooledLearner]
) -> np.ndarray:
    """By pair: in how many of these replicates it is an edge. The terms stay those of the whole record."""
    counts = np.zeros((record.terms.variables,) * 2, np.int32)
    for seed in seeds:
        try:
            counts += decide(_resampled(record, np.random.default_rng(seed)), learners, heuristic)[1].edges
        except InputError:  # too few complete rows were drawn, so it keeps no edge
            continue
    return counts


def as_pooled(
    learners: Mapping[str, object], question: Question, used: np.ndarray, *testimonies: Testimony
) -> list[PooledLearner]:
    given = iter(testimonies)
    return [
        own
        if isinstance(own, PooledLearner)
        else Witness(own if isinstance(own, Learner) else None, question, used, next(given), name)
        for name, own in learners.items()
    ]


def _resampled(record: Record, rng: np.random.Generator) -> Record:
    if record.pool is None:
        sample = Sample.of(_blocks(record.sample, rng), record.terms)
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
