"""From options to a method: who votes, on which partitions, and the task graph of the vote."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, NamedTuple

from causaldask.discovery.knowledge import link_assumptions
from causaldask.discovery.options import DiscoverOptions, VoteOptions
from causaldask.discovery.partitions import Partitioning
from causaldask.ensemble.conclusion import Period
from causaldask.ensemble.default import gathering, migration, tasks
from causaldask.ensemble.default.costs import footprint, rough_seconds
from causaldask.ensemble.default.statistics import Cuts, recall
from causaldask.ensemble.paper import tasks as paper
from causaldask.ensemble.paper.majority import Rule
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.cleaning import batch_rows
from causaldask.execution.graph import Graph, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.io.series import Series
from causaldask.learners.base import Learner
from causaldask.learners.pcmci import PCMCI
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.members import default_members, pooled_form
from causaldask.learners.registry import label, resolve
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.steps import Steps

PAPER_LAG = 3
# The paper gives PCMCI the test that suits the system: partial correlation, or RCoT if it is nonlinear.
PAPER_LEARNERS = {"granger": "granger", "pcmci": "pcmci:auto", "dbn": "dbn"}
_ONLY_PAPER = {"threshold", "order"}, "the majority vote of method 'paper': the default is set by alpha"
_ONLY_DEFAULT = {"bootstrap"}, "the default method: the paper's vote reports each link's stability"
OTHER_TASKS = "other"


class Shape(NamedTuple):
    """Of a job. `rows` are each member's."""

    variables: int
    max_lag: int
    rows: int
    members: int
    partitions: int


@dataclass(frozen=True)
class Method:
    """`periods` gives each partition's first time, last time and rows. `notes` are lines of the account."""

    options: DiscoverOptions
    question: Question
    learners: dict[str, Any]
    parts: list[Spans]
    periods: list[Period]
    notes: list[str]
    name: ClassVar[str]

    @classmethod
    def of(cls, series: Series, options: DiscoverOptions) -> Method:
        raise NotImplementedError

    def build(self, reader: Reader) -> tuple[Node, dict[str, Any]]:
        """The node of a Conclusion; and what `rebuild` needs to know, as JSON."""
        raise NotImplementedError

    @staticmethod
    def rebuild(
        graph: Graph,
        run: Mapping[str, Any],
        options: DiscoverOptions,
        learners: Sequence[str],
        numbers: Sequence[int],
    ) -> Node:
        """The node of a Conclusion from a stored run, with these of its learners and partitions."""
        raise NotImplementedError

    @property
    def shape(self) -> Shape:
        members, lags = len({span.member for part in self.parts for span in part}), self.options.max_lag
        rows = -(-sum(map(layout.length, self.parts)) // members)
        return Shape(
            len(self.question.names),
            constants.USUAL_LAG if lags is None else lags or 1,
            rows,
            members,
            len(self.parts),
        )

    def costs(self, shape: Shape, replicates: int = 0) -> dict[str, float]:
        """Rough CPU seconds for a job of that shape: of some kinds of task, and of the OTHER_TASKS."""
        raise NotImplementedError

    def _learners_costs(self, shape: Shape, pieces: int) -> dict[str, float]:
        """Of those of the public protocol. One that states none is taken to grow as a PCMCI does."""
        job = shape.rows * shape.members // pieces, shape.variables, shape.max_lag
        return {
            f"learn-{name}": pieces * getattr(learner, "cost", PCMCI().cost)(*job) + 1e-9
            for name, learner in self.learners.items()
            if isinstance(learner, Learner)
        }

    def memory(self, cores: int) -> tuple[float, float]:
        """Bytes: at the peak of the whole run on that many threads, and of its largest task."""
        raise NotImplementedError


class DefaultMethod(Method):
    name = "auto"

    @classmethod
    def of(cls, series: Series, options: DiscoverOptions) -> Method:
        _refuse(options, *_ONLY_PAPER)
        specs = options.learners or default_members(len(series.names), options.max_lag)
        learners = _labelled([pooled_form(spec, options.seed) or resolve(spec) for spec in specs])
        cut = Partitioning(series, options, options.max_lag or 1).for_pooling()
        return cls(options, _question(series.names, options, running_means=True), learners, *cut)

    def build(self, reader: Reader) -> tuple[Node, dict[str, Any]]:
        options, outside = (
            self.options,
            {name: own for name, own in self.learners.items() if isinstance(own, Learner)},
        )
        apart = bool(options.partitions or options.block_size)
        statistics, cuts = gathering.gather(
            reader, self.parts, self.question, options.max_lag, outside, apart
        )
        poll = tasks.Poll(self.question, self.learners, self.periods, options.heuristic, options.bootstrap)
        return tasks.conclude(reader.graph, statistics, cuts, poll), asdict(cuts)

    @staticmethod
    def rebuild(
        graph: Graph,
        run: Mapping[str, Any],
        options: DiscoverOptions,
        learners: Sequence[str],
        numbers: Sequence[int],
    ) -> Node:
        _refuse(options, *_ONLY_PAPER)
        names, periods, entries = (
            tuple(run["labels"]["variables"]),
            run["labels"]["partitions"],
            run["entries"],
        )
        cuts, outside = (
            Cuts(**run["cuts"]).renumbered(numbers),
            [n for n in learners if f"testimony/{n}/0" in entries],
        )
        if outside and None in cuts.heard and len(numbers) < len(periods):
            raise InputError(
                f"{outside[0]} saw the record whole: leave it out, or run discover with partitions"
            )
        if run["format"] == 1:
            statistics = migration.recall_format_1(graph, entries, cuts, names)
        else:
            statistics = recall(graph, entries, cuts, len(names), outside)
        members = {
            name: None if name in outside else pooled_form(name.split(" (")[0], options.seed)
            for name in learners
        }
        poll = tasks.Poll(
            _question(names, options),
            members,
            [periods[n] for n in numbers],
            options.heuristic,
            options.bootstrap,
        )
        return tasks.conclude(graph, statistics, cuts, poll)

    def costs(self, shape: Shape, replicates: int = 0) -> dict[str, float]:
        rows, runs = shape.rows * shape.members, 1 + replicates
        outside = self._learners_costs(shape, max(rows // batch_rows(shape.variables), 1))
        # The work of `hidden` follows the loops in the graph, and not the size of the job.
        own = {
            OTHER_TASKS: rough_seconds(shape.variables, shape.max_lag, rows, replicates),
            "learn-hidden": runs,
        }
        return own | {kind: cost * runs for kind, cost in outside.items()}

    def memory(self, cores: int) -> tuple[float, float]:
        all_rows = self.options.season is None and self.options.where is None
        return footprint(*self.shape[:2], self.parts, len(self.learners), all_rows, cores)


class PaperMethod(Method):
    name = "paper"

    @classmethod
    def of(cls, series: Series, options: DiscoverOptions) -> Method:
        _refuse(options, *_ONLY_DEFAULT)
        if options.max_lag == 0:
            raise InputError("the paper's learners test lagged links, so max_lag must be at least 1")
        named = {name: resolve(spec) for name, spec in PAPER_LEARNERS.items()}
        learners = _labelled([resolve(spec) for spec in options.learners]) if options.learners else named
        question = _question(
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
        _refuse(options, *_ONLY_DEFAULT)
        if options.alpha != run["attributes"]["settings"]["alpha"]:
            raise InputError(
                "alpha shaped this run's ballots: change threshold instead, or run discover again"
            )
        poll = paper.recall_ballots(graph, run["entries"], learners, numbers)
        return paper.count_ballots(
            graph, poll, _question(tuple(run["labels"]["variables"]), options), _rule(options)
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


METHODS = {method.name: method for method in (DefaultMethod, PaperMethod)}


def choose_method(series: Series, options: DiscoverOptions) -> Method:
    return METHODS[options.method].of(series, options)


def _question(names: tuple[str, ...], options: DiscoverOptions, **steps: bool) -> Question:
    preparation = [
        getattr(options, spec.name) for spec in fields(InputOptions) if spec.name not in ("start", "end")
    ]
    return Question(
        names,
        link_assumptions(names, options),
        Steps.of(options, **steps),
        options.seed,
        repr((names, preparation)),
    )


def _refuse(options: DiscoverOptions, names: set[str], owner: str) -> None:
    if unused := sorted(names & set(options.given())):
        raise InputError(f"{unused[0]} belongs to {owner}")


def _rule(options: VoteOptions) -> Rule:
    return Rule(options.order, options.heuristic, options.threshold)


def _labelled(learners: Sequence[Any]) -> dict[str, Any]:
    labelled, seen = {}, Counter[str]()
    for learner in learners:
        seen[name := label(learner)] += 1
        labelled[name if seen[name] == 1 else f"{name} ({seen[name]})"] = learner
    return labelled
