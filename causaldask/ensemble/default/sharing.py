"""The default method's steps as tasks, one for each group of targets."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from causaldask.execution.graph import Graph, Node
from causaldask.learners.pooled.dispatch import Step, merged
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample
from causaldask.preprocessing.cleaning import merge

FEWEST_TARGETS, MOST_GROUPS = 16, 24
# On a sample under both sizes, a step makes such short NumPy calls that threads mostly hand Python's lock to
# and fro: two took up to 1.3 times as long as one, and sixteen 1.8 times. So there they take turns.
SHORT_ROWS, FEW_VALUES = 8192, 2**20
_TURN = threading.Lock()


def target_groups(variables: int, most: int = MOST_GROUPS, fewest: int = FEWEST_TARGETS) -> list[range]:
    size = max(fewest, -(-variables // most))
    return [range(start, min(start + size, variables)) for start in range(0, variables, size)]


@dataclass(frozen=True)
class AsTasks:
    """A Dispatch. If `keyed`, the steps are plain functions, so a store may keep what follows from them."""

    graph: Graph
    subject: Node
    groups: Sequence[range]
    keyed: bool = False

    def once(self, title: str, step: Step, *inputs: Node) -> Node:
        return self.graph.task(
            title, partial(_in_turn, step), self.subject, *inputs, settings=self._settings(step)
        )

    def by_target(self, title: str, step: Step, *inputs: Node, join: Step = merged) -> Node:
        parts = [
            self.graph.task(
                title,
                partial(on_group, step, group),
                self.subject,
                *inputs,
                settings=self._settings(step, group),
            )
            for group in self.groups
        ]
        return (
            parts[0]
            if len(parts) == 1
            else self.graph.task("join", join, *parts, settings=self._settings(join))
        )

    def total(self, title: str, parts: Sequence[Node]) -> Node:
        return self.graph.reduce(title, merge, parts)[0]

    def _settings(self, step: Step, group: range | None = None) -> object:
        return (step.__qualname__, group) if self.keyed else None


def on_group(step: Step, group: range, subject: Any, *inputs: Any) -> Any:
    """Groups are cut before it is known how many variables are usable, so the last may be empty."""
    size = subject.terms.variables
    return _in_turn(step, subject, range(min(group.start, size), min(group.stop, size)), *inputs)


def _in_turn(step: Step, subject: Any, *inputs: Any) -> Any:
    sample = subject.sample if isinstance(subject, Record) else subject
    is_small = (
        isinstance(sample, Sample)
        and len(sample.sampled) < SHORT_ROWS
        and sample.stretch.values.size < FEW_VALUES
    )
    with _TURN if is_small else nullcontext():
        return step(subject, *inputs)
