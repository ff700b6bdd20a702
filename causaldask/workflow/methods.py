"""From options to a method: who votes, on which partitions."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from causaldask.learners.base import Learner
from causaldask.learners.registry import label, resolve
from causaldask.options.discover import DiscoverOptions
from causaldask.series import Series
from causaldask.voting.majority import Rule
from causaldask.workflow import layout, limits, paper
from causaldask.workflow.graph import Node
from causaldask.workflow.layout import Spans
from causaldask.workflow.question import Question
from causaldask.workflow.reading import Reader

VOTERS = ("granger", "pcmci", "dbn")
PAPER_LAG = 3


@dataclass(frozen=True)
class Method:
    name: str
    options: DiscoverOptions
    question: Question
    learners: dict[str, Learner]
    parts: list[Spans]
    notes: list[str]

    def build(self, reader: Reader) -> Node:
        """The node of a Conclusion."""
        options = self.options
        scored = options.heuristic != "equal" or options.store is not None
        max_lag = options.max_lag or PAPER_LAG
        poll = paper.cast_ballots(
            reader, self.parts, self.question, self.learners, max_lag, options.alpha, scored
        )
        rule = Rule(options.order, options.heuristic, options.threshold)
        return paper.count_ballots(reader.graph, poll, self.question, rule)


def choose_method(series: Series, options: DiscoverOptions) -> Method:
    size, max_lag = len(series.names), options.max_lag or PAPER_LAG
    limits.check_shape(size, series.lengths, max_lag)
    parts = _partitions(series, options, max(5000, 20 * size * max_lag))
    question = Question.of(series.names, options)
    return Method("paper", options, question, _labelled(options.learners or VOTERS), parts, [])


def _partitions(series: Series, options: DiscoverOptions, fewest_rows: int) -> list[Spans]:
    lengths = series.lengths
    if options.partitions:
        limits.check_partitions(options.partitions)
        parts = layout.equal_parts(lengths, options.partitions)
    elif not options.block_size and max(lengths) < fewest_rows:
        parts = layout.equal_parts(lengths, max(min(sum(lengths) // fewest_rows, len(lengths)), 1))
    else:
        most_rows = 2**22 // len(series.names)
        chosen = layout.power_of_two(max(min(sum(lengths) / 64, most_rows), fewest_rows))
        rows = layout.rows_in(options.block_size, series) if options.block_size else chosen
        limits.check_partitions(sum(lengths) // rows)
        parts = [(span,) for span in layout.blocks(lengths, rows)]
    return layout.latest(parts, lengths, layout.rows_in(options.window, series)) if options.window else parts


def _labelled(specs: tuple[object, ...]) -> dict[str, Learner]:
    learners, seen = {}, Counter[str]()
    for learner in map(resolve, specs):
        name = label(learner)
        seen[name] += 1
        learners[name if seen[name] == 1 else f"{name} ({seen[name]})"] = learner
    return learners
