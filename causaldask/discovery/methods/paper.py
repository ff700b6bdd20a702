"""The paper's method: a majority of partitions, and then of learners."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from causaldask.discovery.methods.base import (
    OTHER_TASKS,
    Method,
    Shape,
    labelled_learners,
    question_of,
    refuse,
)
from causaldask.discovery.options import DiscoverOptions, VoteOptions
from causaldask.discovery.partitions import Partitioning
from causaldask.ensemble.paper import tasks as paper
from causaldask.ensemble.paper.majority import Rule
from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.io.series import Series
from causaldask.learners.registry import resolve

PAPER_LAG = 3
# The paper gives PCMCI the test that suits the system: partial correlation, or RCoT if it is nonlinear.
PAPER_LEARNERS = {"granger": "granger", "pcmci": "pcmci:auto", "dbn": "dbn"}
_ONLY_DEFAULT = {"bootstrap"}, "the default method: the paper's vote reports each link's stability"


class PaperMethod(Method):
    name = "paper"

    @classmethod
    def of(cls, series: Series, options: DiscoverOptions) -> Method:
        refuse(options, *_ONLY_DEFAULT)
        if options.max_lag == 0:
            raise InputError("the paper's learners test lagged links, so max_lag must be at least 1")
        named = {name: resolve(spec) for name, spec in PAPER_LEARNERS.items()}
        learners = (
            labelled_learners([resolve(spec) for spec in options.learners]) if options.learners else named
        )
        question = question_of(
            series.names, options, logarithms=False, spikes=False, standardise=False, variance_cycles=True
        )
        longest = max([options.min_lag, *question.assumptions.required_at.nonzero()[2]])
        if longest > (options.max_lag or PAPER_LAG):
            raise InputError(
                f"the paper's method looks back {PAPER_LAG} steps: give a max_lag of at least {longest}"
            )
        return cls(
            options,
            question,
            learners,
            *Partitioning(series, options, options.max_lag or PAPER_LAG).for_majority(),
        )

    def build(self, reader: Reader) -> tuple[Node, dict[str, Any]]:
        options = self.options
        scored = options.heuristic != "equal" or options.store is not None
        poll = paper.cast_ballots(
            reader, self.parts, self.question, self.learners, options.max_lag or PAPER_LAG, scored
        )
        return paper.count_ballots(reader.graph, poll, self.question, _rule(options)), {}

    @staticmethod
    def rebuild(
        graph: Graph,
        run: Mapping[str, Any],
        options: DiscoverOptions,
        learners: Sequence[str],
        numbers: Sequence[int],
    ) -> Node:
        refuse(options, *_ONLY_DEFAULT)
        if options.alpha != run["attributes"]["settings"]["alpha"]:
            raise InputError(
                "alpha shaped this run's ballots: change threshold instead, or run discover again"
            )
        poll = paper.recall_ballots(graph, run["entries"], learners, numbers)
        return paper.count_ballots(
            graph, poll, question_of(tuple(run["labels"]["variables"]), options), _rule(options)
        )

    def costs(self, shape: Shape, replicates: int = 0) -> dict[str, float]:
        """The other tasks clean each partition's values, and tally its ballots."""
        ballots = shape.partitions * (1e-3 + 2e-7 * shape.variables**2 * shape.max_lag)
        cleaning = 0.02 + 2e-8 * shape.variables * shape.rows * shape.members
        return {OTHER_TASKS: ballots + cleaning} | self._learners_costs(shape, shape.partitions)

    def memory(self, cores: int) -> tuple[float, float]:
        size, rows = len(self.question.names), max(map(layout.length, self.parts))
        task = 8 * (3 * rows * size + 3 * (size * (2 * (self.options.max_lag or PAPER_LAG) + 1)) ** 2)
        return task * min(cores + 1, len(self.parts) * len(self.learners)), task


def _rule(options: VoteOptions) -> Rule:
    return Rule(options.order, options.heuristic, options.threshold)
