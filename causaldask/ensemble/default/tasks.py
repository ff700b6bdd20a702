"""The tasks from a series' statistics to its graph.

The batches' cross-products are merged in a tree. Each learner judges the whole; a task per (learner,
partition) then tests its links there, and those ballots are tree-reduced to one vote.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from causaldask.ensemble.conclusion import Conclusion, Period
from causaldask.ensemble.default import bootstrap, explaining, inference
from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.gathering import target_groups
from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.statistics import Account, Cuts, Statistics
from causaldask.ensemble.default.survey import Measurement, Survey
from causaldask.ensemble.default.testimony import Testimony, opinion_from
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.graph import Graph, Node
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.directions import Directions
from causaldask.learners.pooled.opinion import PooledLearner, side_by_side
from causaldask.learners.pooled.pool import Pool
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.preprocessing.cleaning import merge

GATHERED_VALUES = 2**24  # of cross-products, that the driver takes back from a cluster
BOOTSTRAP_TASKS = 100


@dataclass(frozen=True)
class Poll:
    """Who votes, on which partitions, and how.

    A learner that is not pooled has its testimony in the statistics.
    """

    question: Question
    learners: Mapping[str, object]
    periods: Sequence[Period]
    heuristic: str
    replicates: int = 0


def conclude(graph: Graph, statistics: Statistics, cuts: Cuts, poll: Poll) -> Node:
    """The node of a Conclusion."""
    size, alpha = len(poll.question.names), poll.question.assumptions.alpha
    pools = [
        graph.task("merge", partial(_pool, cuts.batches[i]), node) for i, node in statistics.moments.items()
    ]
    pools = graph.reduce(
        "merge",
        merge,
        pools,
        to=int(np.clip(GATHERED_VALUES // (6 * size) ** 2 // len(poll.periods), 1, 256)),
    )
    heard = {
        name: graph.reduce(f"tally-{name}", merge, nodes)[0] for name, nodes in statistics.testimonies.items()
    }
    graph.stage([statistics.account, *pools, *heard.values()])
    record = graph.task(
        "record",
        partial(_record, poll),
        statistics.sample,
        statistics.design,
        *graph.reduce("merge", merge, pools),
    )

    groups = target_groups(size)
    models = [graph.task("search", partial(inference.search, group), record) for group in groups]
    baseline = graph.task("couple", inference.couple, record, *models)
    opinions = [
        _judged(graph, learner, groups, record, baseline)
        if isinstance(learner, PooledLearner)
        else graph.task(f"learn-{name}", opinion_from, heard[name], record, baseline)
        for name, learner in poll.learners.items()
    ]
    audited = [
        graph.task("audit", partial(inference.check, group), record, baseline, *opinions) for group in groups
    ]
    directions = graph.task("orient", inference.orient, record, baseline, *opinions)
    ballots = []
    for name, opinion in zip(poll.learners, opinions, strict=True):
        cast = [
            graph.task(f"learn-{name}", partial(inference.poll, p, alpha), opinion, *audited)
            for p in range(len(poll.periods))
        ]
        ballots += graph.reduce(f"data-vote-{name}", merge, cast)

    gathered = [
        graph.task("gather", _gather, *nodes) for nodes in (opinions, audited, ballots, list(heard.values()))
    ]
    counts = _bootstrapped(graph, poll, record, statistics.design, list(heard.values()))
    inputs = statistics.survey, statistics.account, record, baseline, directions, *gathered, *counts
    last = graph.task("algorithm-vote", partial(_conclude, poll), *inputs)
    graph.stage([last])
    return last


def _judged(graph: Graph, learner: PooledLearner, groups: list[range], record: Node, baseline: Node) -> Node:
    groups = groups if learner.by_target else [range(groups[-1].stop)]
    parts = [
        graph.task(f"learn-{learner.name}", partial(inference.judge, learner, group), record, baseline)
        for group in groups
    ]
    return graph.task(f"learn-{learner.name}", side_by_side, *parts) if len(parts) > 1 else parts[0]


def _bootstrapped(graph: Graph, poll: Poll, record: Node, design: Node, heard: list[Node]) -> list[Node]:
    """The node of each pair's count of replicates, if any are asked for. A seed follows its replicate."""
    if not poll.replicates:
        return []
    learners = graph.task("bootstrap", partial(_as_pooled, poll), design, *heard)
    seeds, tasks = (
        [(poll.question.seed, number) for number in range(poll.replicates)],
        min(poll.replicates, BOOTSTRAP_TASKS),
    )
    counts = [
        graph.task(
            "bootstrap", partial(bootstrap.count_edges, seeds[at::tasks], poll.heuristic), record, learners
        )
        for at in range(tasks)
    ]
    return graph.reduce("bootstrap", merge, counts)


def _as_pooled(poll: Poll, design: Measurement, *testimonies: Testimony) -> list[PooledLearner]:
    return bootstrap.as_pooled(poll.learners, poll.question, design.used, *testimonies)


def _pool(numbers: list[int], moments: BatchMoments) -> Pool:
    return moments.pool(numbers)


def _record(poll: Poll, sample: Sample, design: Measurement, pool: Pool | None = None) -> Record:
    assumptions = poll.question.assumptions.among(design.used, poll.question.assumptions.alpha)
    return Record.of(sample.extended(design.terms.extras), pool, len(poll.periods), assumptions)


def _gather(*values: Any) -> tuple[Any, ...]:
    return values


def _conclude(
    poll: Poll,
    survey: Survey,
    account: Account,
    record: Record,
    baseline: Baseline,
    directions: Directions,
    opinions: tuple,
    audited: tuple,
    ballots: tuple,
    heard: tuple,
    counts: np.ndarray | None = None,
) -> Conclusion:
    outside = [name for name, learner in poll.learners.items() if not isinstance(learner, PooledLearner)]
    notes = [
        f"{name} abstained: {own.reason}" for name, own in zip(outside, heard, strict=True) if own.reason
    ]
    if notes and all(np.isnan(opinion.p_value).all() for opinion in opinions):
        raise InputError("; ".join(["no link can be tested", *notes]))
    sees_curves = [
        not isinstance(learner, PooledLearner) or learner.nonlinear for learner in poll.learners.values()
    ]
    electorate = inference.convene(record, baseline, sees_curves, opinions, audited, directions)
    decision = Decision.of(electorate, ballots, poll.heuristic)
    frequency = None if counts is None else (counts / poll.replicates).astype(np.float32)
    lines = [*account.text.splitlines(), *notes]
    return explaining.conclude(
        poll.question.names, poll.periods, survey, electorate, decision, frequency, lines
    )
