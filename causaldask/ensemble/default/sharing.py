"""The default method's steps as tasks, one for each group of targets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from causaldask.execution.graph import Graph, Node
from causaldask.learners.pooled.dispatch import Step, merged
from causaldask.preprocessing.cleaning import merge

FEWEST_TARGETS, MOST_GROUPS = 16, 24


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
        return self.graph.task(title, step, self.subject, *inputs, settings=self._settings(step))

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
    return step(subject, range(min(group.start, size), min(group.stop, size)), *inputs)
