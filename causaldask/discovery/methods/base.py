"""What a method of discovery provides, and what the methods share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

from causaldask.discovery.knowledge import link_assumptions
from causaldask.discovery.options import DiscoverOptions
from causaldask.ensemble.conclusion import Period
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.graph import Graph, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.io.series import Series
from causaldask.learners.base import Learner
from causaldask.learners.pcmci import PCMCI
from causaldask.learners.pooled import constants
from causaldask.learners.registry import label
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.steps import Steps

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


def question_of(names: tuple[str, ...], options: DiscoverOptions, **steps: bool) -> Question:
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


def refuse(options: DiscoverOptions, names: set[str], owner: str) -> None:
    if unused := sorted(names & set(options.given())):
        raise InputError(f"{unused[0]} belongs to {owner}")


def labelled_learners(learners: Sequence[Any]) -> dict[str, Any]:
    labelled, seen = {}, Counter[str]()
    for learner in learners:
        seen[name := label(learner)] += 1
        labelled[name if seen[name] == 1 else f"{name} ({seen[name]})"] = learner
    return labelled
