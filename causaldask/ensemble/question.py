"""What is asked of a series: which links may exist, which must, and how the values are prepared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.execution.store import digest
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.preprocessing.steps import Steps


@dataclass(frozen=True)
class Question:
    """`preparation` names the options that shape the raw values."""

    names: tuple[str, ...]
    assumptions: LinkAssumptions
    steps: Steps
    seed: int
    preparation: str

    @property
    def key(self) -> str:
        """For a run store: all but `alpha` and the seed."""
        return digest(self.preparation, self.steps, *list(vars(self.assumptions).values())[:4])

    def allowed(self, max_lag: int) -> np.ndarray:
        """By (cause, effect, lag): the links that a learner is to test."""
        assumptions, cause = self.assumptions, np.arange(len(self.names))[:, None, None]
        effect = cause.transpose(1, 0, 2)
        allowed = (
            assumptions.allows(cause, effect, np.arange(max_lag + 1)) | (cause == effect)
        ) & assumptions.wanted[effect]
        # Choosing a target says nothing of which way its same-step links point.
        allowed[..., 0] = assumptions.same_step & assumptions.allowed[..., 0]
        return allowed

    @property
    def precedence(self) -> np.ndarray:
        """A rank by variable that settles ties, whatever the order of the columns."""
        return np.argsort(sorted(range(len(self.names)), key=lambda v: (len(self.names[v]), self.names[v])))
