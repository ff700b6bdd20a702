"""From options to a method: who votes, on which partitions, and the task graph of the vote."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from causaldask.errors import InputError
from causaldask.learners.base import Learner
from causaldask.learners.registry import label, resolve
from causaldask.learners.whole.voters import VOTERS
from causaldask.options.discover import DiscoverOptions, VoteOptions
from causaldask.series import Series
from causaldask.voting.majority import Rule
from causaldask.workflow import auto, layout, limits, paper
from causaldask.workflow.graph import Graph, Node
from causaldask.workflow.layout import Spans
from causaldask.workflow.question import Question
from causaldask.workflow.reading import Reader

PAPER_LAG = 3
# The paper gives PCMCI the test that suits the system: partial correlation, or RCoT if it is nonlinear.
PAPER_LEARNERS = {"granger": "granger", "pcmci": "pcmci:auto", "dbn": "dbn"}
Period = tuple[str, str, int]


@dataclass(frozen=True)
class Method:
    """`name` is "auto" or "paper". `periods` gives each partition's first time, last time and rows."""

    name: str
    options: DiscoverOptions
    question: Question
    learners: dict[str, Learner]
    parts: list[Spans]
    periods: list[Period]
    notes: list[str]

    def build(self, reader: Reader) -> tuple[Node, dict[str, Any]]:
        """The node of a Conclusion; and what `rebuild` needs to know, as JSON."""
        options, graph, question = self.options, reader.graph, self.question
        if self.name == "auto":
            statistics, cuts = auto.gather(reader, self.parts, question, options.max_lag, options.alpha)
            voting = list(self.learners), self.periods, options.alpha, options.heuristic
            return auto.conclude(graph, statistics, cuts, question, *voting), asdict(cuts)
        scored = options.heuristic != "equal" or options.store is not None
        max_lag = options.max_lag or PAPER_LAG
        poll = paper.cast_ballots(reader, self.parts, question, self.learners, max_lag, options.alpha, scored)
        return paper.count_ballots(graph, poll, question, _rule(options)), {}


def rebuild(
    graph: Graph,
    run: dict[str, Any],
    question: Question,
    learners: Sequence[str],
    numbers: Sequence[int],
    options: VoteOptions,
) -> Node:
    """The node of a Conclusion from a stored run, on the partitions with these `numbers`."""
    if run["method"] == "paper":
        poll = paper.recall_ballots(graph, run["entries"], learners, numbers)
        return paper.count_ballots(graph, poll, question, _rule(options))
    renumbered = {old: new for new, old in enumerate(numbers)}
    surveyed, *batches = (
        [renumbered.get(old, -1) for old in atoms]
        for atoms in (run["cuts"]["surveyed"], *run["cuts"]["batches"])
    )
    cuts, periods = auto.Cuts(surveyed, batches), [run["labels"]["partitions"][number] for number in numbers]
    statistics = auto.recall(graph, run["entries"], cuts)
    return auto.conclude(
        graph, statistics, cuts, question, learners, periods, options.alpha, options.heuristic
    )


def choose_method(series: Series, options: DiscoverOptions) -> Method:
    size, name, notes = len(series.names), options.method, []
    learners = _labelled(options.learners or tuple(VOTERS))
    if name == "auto" and not set(learners) <= set(VOTERS):
        name = "paper"
        notes.append(
            f"{', '.join(learners)} voted by majority: only {', '.join(VOTERS)} can pool their evidence"
        )
    if name == "auto":
        check_auto_options(options)
    elif not options.learners:
        learners = {known: resolve(spec) for known, spec in PAPER_LEARNERS.items()}
    max_lag = options.max_lag or (PAPER_LAG if name == "paper" else 1)
    limits.check_shape(size, series.lengths, max_lag)
    parts = _partitions(series, options, name == "paper", max_lag)
    if not (options.cluster or options.scheduler):
        longest, total = max(map(layout.length, parts)), sum(map(layout.length, parts))
        needed = task_bytes(name, size, max_lag, longest if name == "paper" else total)
        limits.check_memory(needed, "use more partitions, or fewer variables or lags")
    periods = [
        (series.label(*part[0][:2]), series.label(part[-1].member, part[-1].stop - 1), layout.length(part))
        for part in parts
    ]
    return Method(name, options, Question.of(series.names, options), learners, parts, periods, notes)


def task_bytes(method: str, variables: int, max_lag: int, rows: int) -> float:
    """The most that one task holds. `rows` are a partition's for "paper", and the series' for "auto"."""
    if method == "paper":
        return 8 * (3 * rows * variables + 3 * (variables * (2 * max_lag + 1)) ** 2)
    columns, sampled = variables * (max_lag + 2), auto.sample_rows(variables, max_lag)
    grams, stretch = (1.2, 0) if rows <= sampled else (30, 6 * auto.stretch_rows(variables) * variables)
    return 8 * (2 * columns * min(rows, sampled) + grams * columns**2 + stretch) + 1500 * variables**2


def check_auto_options(options: VoteOptions) -> None:
    if unused := sorted({"threshold", "order"} & set(options.given())):
        raise InputError(
            f"{unused[0]} belongs to the majority vote of method 'paper': the default is set by alpha"
        )


def _rule(options: VoteOptions) -> Rule:
    return Rule(options.order, options.heuristic, options.threshold)


def _partitions(series: Series, options: DiscoverOptions, alone: bool, max_lag: int) -> list[Spans]:
    """With `alone`, each partition must hold enough rows to find the graph by itself."""
    lengths, size = series.lengths, len(series.names)
    window = layout.rows_in(options.window, series) if options.window else max(lengths)
    total = sum(min(length, window) for length in lengths)
    fewest = max(5000, 20 * size * max_lag) if alone else max(60, 10 * max_lag)
    if options.partitions:
        limits.check_partitions(options.partitions)
        parts = layout.equal_parts(lengths, options.partitions)
    elif options.block_size:
        parts = _blocks(lengths, layout.rows_in(options.block_size, series))
    elif len(lengths) >= 5 or (alone and max(lengths) < fewest):
        by_member = layout.equal_parts(lengths, max(min(total // fewest, len(lengths), 48), 1))
        too_long = alone and max(map(layout.length, by_member)) > 2**22 // size
        parts = _blocks(lengths, layout.power_of_two(max(2**21 // size, fewest))) if too_long else by_member
    elif alone:
        parts = _blocks(lengths, layout.power_of_two(max(min(total / 64, 2**22 // size), fewest)))
    elif options.window or total > auto.sample_rows(size, options.max_lag):
        parts = _blocks(lengths, layout.power_of_two(max(total / 16, fewest)))
    else:
        parts = layout.equal_parts(lengths, max(min(total // fewest, 12), 1))
    return layout.latest(parts, lengths, window)


def _blocks(lengths: Sequence[int], rows: int) -> list[Spans]:
    limits.check_partitions(sum(lengths) // rows)
    return [(span,) for span in layout.blocks(lengths, rows)]


def _labelled(specs: tuple[object, ...]) -> dict[str, Learner]:
    learners, seen = {}, Counter[str]()
    for learner in map(resolve, specs):
        name = label(learner)
        seen[name] += 1
        learners[name if seen[name] == 1 else f"{name} ({seen[name]})"] = learner
    return learners
