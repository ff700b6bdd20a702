"""From options to a method: who votes, on which partitions, and the task graph of the vote."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from causaldask.discovery.options import DiscoverOptions, VoteOptions
from causaldask.ensemble import auto, batches, paper
from causaldask.ensemble.majority import Rule
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution import layout, limits
from causaldask.execution.graph import Graph, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.io import Series
from causaldask.learners.base import Learner
from causaldask.learners.registry import label, resolve
from causaldask.learners.whole.voters import VOTERS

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
            statistics, cuts = auto.gather(reader, self.parts, question, options.max_lag)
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
    surveyed, *pooled = (
        [renumbered.get(old, -1) for old in atoms]
        for atoms in (run["cuts"]["surveyed"], *run["cuts"]["batches"])
    )
    cuts, periods = auto.Cuts(surveyed, pooled), [run["labels"]["partitions"][number] for number in numbers]
    statistics = auto.recall(graph, run["entries"], cuts)
    return auto.conclude(
        graph, statistics, cuts, question, learners, periods, options.alpha, options.heuristic
    )


def choose_method(series: Series, options: DiscoverOptions) -> Method:
    size, name, notes = len(series.names), options.method, []
    learners = _labelled(options.learners or tuple(VOTERS))
    if name == "auto" and any(n not in VOTERS or resolve(n) != learner for n, learner in learners.items()):
        name = "paper"
        notes.append(
            f"{', '.join(learners)} voted by majority: "
            f"only the built-in {', '.join(VOTERS)} can pool their evidence"
        )
    if name == "auto":
        check_auto_options(options)
    elif not options.learners:
        learners = {known: resolve(spec) for known, spec in PAPER_LEARNERS.items()}
    max_lag = options.max_lag or (PAPER_LAG if name == "paper" else 1)
    parts = _partitions(series, options, name == "paper", max_lag)
    if not (options.cluster or options.scheduler):
        longest, total = max(map(layout.length, parts)), sum(map(layout.length, parts))
        needed = task_bytes(name, size, max_lag, longest if name == "paper" else total)
        limits.check_memory(needed, "use more partitions, or fewer variables or lags")
    periods = [
        (series.label(*part[0][:2]), series.label(part[-1].member, part[-1].stop - 1), layout.length(part))
        for part in parts
    ]
    if (rows := sum(period[2] for period in periods)) < sum(series.lengths):
        notes.append(f"the window holds {rows:,} rows, from {periods[0][0]} to {periods[-1][1]}")
    return Method(name, options, Question.of(series.names, options), learners, parts, periods, notes)


def task_bytes(method: str, variables: int, max_lag: int, rows: int) -> float:
    """The most that one task holds. `rows` are a partition's for "paper", and the series' for "auto"."""
    if method == "paper":
        return 8 * (3 * rows * variables + 3 * (variables * (2 * max_lag + 1)) ** 2)
    columns, sampled = variables * (max_lag + 2), batches.sample_rows(variables, max_lag)
    grams, stretch = (1.2, 0) if rows <= sampled else (30, 6 * batches.stretch_rows(variables) * variables)
    return 8 * (2 * columns * min(rows, sampled) + grams * columns**2 + stretch) + 1500 * variables**2


def check_auto_options(options: VoteOptions) -> None:
    if unused := sorted({"threshold", "order"} & set(options.given())):
        raise InputError(
            f"{unused[0]} belongs to the majority vote of method 'paper': the default is set by alpha"
        )


def _rule(options: VoteOptions) -> Rule:
    return Rule(options.order, options.heuristic, options.threshold)


def _partitions(series: Series, options: DiscoverOptions, alone: bool, max_lag: int) -> list[Spans]:
    """Blocks that stay in place as rows are appended, or else equal parts of the window.

    With `alone`, each partition must hold enough rows to find the graph by itself.
    """
    lengths, size = series.lengths, len(series.names)
    window = layout.rows_in(options.window, series) if options.window else max(lengths)
    kept = tuple(min(length, window) for length in lengths)
    limits.check_shape(size, kept, max_lag, "the input" if kept == lengths else "the window")
    total = sum(kept)
    fewest = max(5000, 20 * size * max_lag) if alone else max(60, 10 * max_lag)

    def equal_parts(count: int) -> list[Spans]:
        limits.check_partitions(count)
        return layout.from_the_end(layout.equal_parts(kept, max(count, 1)), lengths, window)

    if options.partitions:
        return equal_parts(options.partitions)
    if options.block_size:
        rows = layout.rows_in(options.block_size, series)
    elif len(lengths) >= 5 or (alone and max(kept) < fewest):
        by_member = equal_parts(min(total // fewest, len(lengths), 48))
        if not alone or max(map(layout.length, by_member)) <= 2**22 // size:
            return by_member
        rows = layout.power_of_two(max(2**21 // size, fewest))
    elif alone:
        rows = layout.power_of_two(max(min(total / 64, 2**22 // size), fewest))
    elif options.window or total > batches.sample_rows(size, options.max_lag):
        rows = layout.power_of_two(max(total / 16, fewest))
    else:
        return equal_parts(min(total // fewest, 12))
    if kept != lengths and not options.block_size and window < 4 * rows:
        # Whole blocks would reach far behind so short a window.
        return equal_parts(total // rows)
    limits.check_partitions(sum(lengths) // rows)
    return layout.latest([(span,) for span in layout.blocks(lengths, rows)], lengths, window)


def _labelled(specs: tuple[object, ...]) -> dict[str, Learner]:
    learners, seen = {}, Counter[str]()
    for learner in map(resolve, specs):
        name = label(learner)
        seen[name] += 1
        learners[name if seen[name] == 1 else f"{name} ({seen[name]})"] = learner
    return learners
