"""The statistics that stand in for a series, as nodes of a graph, and how a run store gives them back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.multiplying import sample_of
from causaldask.ensemble.default.survey import (
    Measurement,
    Proposal,
    Survey,
)
from causaldask.ensemble.default.testimony import Testimony
from causaldask.execution.graph import Graph, Keep, Node


@dataclass(frozen=True)
class Cuts:
    """The partition of each piece: of the survey's sample, and of each batch of a long series.

    `heard` has the partition of each piece that learners of the public protocol were given; None for all.
    """

    surveyed: list[int]
    batches: list[list[int]]
    heard: list[int | None] = field(default_factory=list)

    def renumbered(self, numbers: Sequence[int]) -> Cuts:
        """With only these partitions, numbered afresh."""
        new = {old: number for number, old in enumerate(numbers)}
        surveyed, *pooled = ([new.get(old, -1) for old in own] for own in (self.surveyed, *self.batches))
        return Cuts(surveyed, pooled, [old if old is None else new.get(old, -1) for old in self.heard])


@dataclass(frozen=True)
class Account:
    """What preprocessing did, a line each."""

    text: str


@dataclass(frozen=True)
class Statistics:
    """The nodes that stand in for the series. `moments` are by batch, and `testimonies` by learner."""

    survey: Node
    sample: Node
    design: Node
    account: Node
    moments: dict[int, Node]
    testimonies: dict[str, list[Node]]


def recall(
    graph: Graph, entries: dict[str, str], cuts: Cuts, variables: int, outside: Sequence[str]
) -> Statistics:
    """The same from a finished run's entries."""
    survey, count = (
        graph.recall(entries, Keep(Survey, "survey")),
        sum(label.startswith("terms/") for label in entries),
    )
    proposals = [graph.recall(entries, Keep(Proposal, f"terms/{index}")) for index in range(count)]
    heard = [index for index, number in enumerate(cuts.heard) if number != -1]
    return Statistics(
        survey,
        sample_of(graph, survey, cuts.surveyed, variables),
        graph.task("design", partial(Measurement.of, bool(cuts.batches)), survey, *proposals),
        graph.recall(entries, Keep(Account, "account")),
        {
            i: graph.recall(entries, Keep(BatchMoments, f"moments/{i}"))
            for i, own in enumerate(cuts.batches)
            if max(own) >= 0
        },
        {
            name: [graph.recall(entries, Keep(Testimony, f"testimony/{name}/{i}")) for i in heard]
            for name in outside
        },
    )
