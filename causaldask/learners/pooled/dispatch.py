"""How the default method shares out its work, without knowing where that runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Protocol

import numpy as np

Pending = Any  # stands for a step's value, and is only passed on to later steps
Step = Callable[..., Any]


def merged(*parts: dict) -> dict:
    return {key: value for part in parts for key, value in part.items()}


def stacked(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(parts)


class Dispatch(Protocol):
    """Runs steps on one subject, such as a record, which each step takes first."""

    def once(self, title: str, step: Step, *inputs: Pending) -> Pending:
        """`step(subject, *inputs)`."""

    def by_target(self, title: str, step: Step, *inputs: Pending, join: Step = merged) -> Pending:
        """`step(subject, targets, *inputs)` for consecutive ranges of variables, and `join` of the values."""

    def total(self, title: str, parts: Sequence[Pending]) -> Pending:
        """Their sum."""


@dataclass(frozen=True)
class AtOnce:
    """Runs each step here and now, so what is pending is the value itself."""

    subject: Any

    def once(self, title: str, step: Step, *inputs: Any) -> Any:
        return step(self.subject, *inputs)

    def by_target(self, title: str, step: Step, *inputs: Any, join: Step = merged) -> Any:
        return step(self.subject, range(self.subject.terms.variables), *inputs)

    def total(self, title: str, parts: Sequence[Any]) -> Any:
        return reduce(add, parts)
