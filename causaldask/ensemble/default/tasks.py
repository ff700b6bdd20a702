"""The tasks from a series' statistics to its graph.

The batches' cross-products are merged in a tree. Each learner judges the whole; a task per (learner,
partition) then tests its links there, and those ballots are tree-reduced to one vote.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.ensemble.conclusion import Conclusion, Period
from causaldask.ensemble.default import bootstrap, explaining
from causaldask.ensemble.default.batches import SURVEYED
from causaldask.ensemble.default.inference import Deliberation, deliberate
from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.sharing import AsTasks, target_groups
from causaldask.ensemble.default.statistics import Account, Cuts, Statistics
from causaldask.ensemble.default.survey import Measurement, Survey
from causaldask.ensemble.default.testimony import Testimony, Witness
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.graph import Graph, Node
from causaldask.learners.pooled.opinion import PooledLearner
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
    size = len(poll.question.names)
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
    # A few batches are as quickly read again as their cross-products are sent to the driver and back.
    graph.stage(
        [statistics.account, *pools, *heard.values()] if len(cuts.batches) > SURVEYED else [*heard.values()]
    )
    record = graph.task(
        "record",
        partial(_record, len(poll.periods), poll.question),
        statistics.sample,
        statistics.design,
        *graph.reduce("merge", merge, pools),
    )

    learners = {
        name: learner if isinstance(learner, PooledLearner) else Witness(name, heard[name])
        for name, learner in poll.learners.items()
    }
    outcome = deliberate(
        AsTasks(graph, record, target_groups(size)), learners, len(poll.periods), poll.heuristic
    )
    notes = graph.task("account", partial(_abstentions, list(heard)), *heard.values())
    counts = _bootstrapped(graph, poll, record, statistics.design, *heard.values())
    inputs = statistics.survey, statistics.account, notes, outcome, *counts
    last = graph.task("tabulate", partial(_conclude, poll), *inputs)
    graph.stage([last])
    return last


def _bootstrapped(graph: Graph, poll: Poll, *inputs: Node) -> list[Node]:
    """The node of each pair's count of replicates, if any are asked for. A seed follows its replicate."""
    seeds, tasks = (
        [(poll.question.seed, number) for number in range(poll.replicates)],
        min(poll.replicates, BOOTSTRAP_TASKS),
    )
    counters = (
        partial(bootstrap.count_edges, seeds[at::tasks], poll.question, poll.learners, poll.heuristic)
        for at in range(tasks)
    )
    return graph.reduce(
        "bootstrap", merge, [graph.task("bootstrap", counter, *inputs) for counter in counters]
    )


def _pool(numbers: list[int], moments: BatchMoments) -> Pool:
    return moments.pool(numbers)


def _record(
    periods: int, question: Question, sample: Sample, design: Measurement, pool: Pool | None = None
) -> Record:
    assumptions = question.assumptions.among(design.used, question.assumptions.alpha)
    return Record.of(sample.extended(design.terms.extras), pool, periods, assumptions, design.anchors)


def _abstentions(names: Sequence[str], *heard: Testimony) -> list[str]:
    return [f"{name} abstained: {own.reason}" for name, own in zip(names, heard, strict=True) if own.reason]


def _conclude(
    poll: Poll,
    survey: Survey,
    account: Account,
    notes: list[str],
    outcome: Deliberation,
    counts: np.ndarray | None = None,
) -> Conclusion:
    if notes and all(np.isnan(opinion.lagged.p_value).all() for opinion in outcome.electorate.opinions):
        raise InputError("; ".join(["no link can be tested", *notes]))
    frequency = None if counts is None else (counts / poll.replicates).astype(np.float32)
    lines = [*account.text.splitlines(), *notes]
    return explaining.conclude(poll.question.names, poll.periods, survey, *outcome, frequency, lines)
