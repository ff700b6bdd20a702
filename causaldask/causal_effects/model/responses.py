"""Responses to a push in the data's units, averaged over observed states, with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.causal_effects.model.posterior import Models
from causaldask.causal_effects.model.propagation import propagate
from causaldask.causal_effects.model.states import States

STARTS = 32  # observed states that each model is tried on, where the response depends on the state
RUN_VALUES = 2**20  # that one call of `propagate` fills
TAILS = (0.025, 0.975)


class Push(NamedTuple):
    """Raise `cause` by `size`, in its own units, and report the response divided by `per`."""

    cause: int
    size: float
    per: float


class Drawn(NamedTuple):
    """An estimate, and its draws along a further, first axis."""

    estimate: np.ndarray
    draws: np.ndarray

    def summary(self) -> np.ndarray:
        """The estimate and the ends of its 95% interval, stacked. The interval always holds the estimate."""
        ordered = np.ascontiguousarray(np.moveaxis(self.draws, 0, -1))
        ordered.sort()
        low, high = (ordered[..., round(tail * (len(self.draws) - 1))] for tail in TAILS)
        return np.stack([self.estimate, np.minimum(low, self.estimate), np.maximum(high, self.estimate)])


@dataclass(frozen=True)
class Simulator:
    """Pushes the models, and watches them for `horizon` steps."""

    models: Models
    states: States
    horizon: int
    seed: int

    @property
    def nonlinear(self) -> bool:
        return self.models.curved or bool(self.states.logarithmic.any())

    def respond(
        self, pushes: Sequence[Push], sustained: bool = False, held: Sequence[int] = (), every: int = 1
    ) -> Drawn:
        """By (lag, variable, push), from one model in `every`.

        A `sustained` push keeps the cause raised at every step. The variables that are `held` do not respond.
        """
        chosen = np.arange(1, len(self.models.orders), every)
        trusted = np.count_nonzero(chosen <= self.models.trusted)
        if not self.nonlinear:
            starts = np.zeros((len(chosen) + 1, 1), np.int64)
            runs = self._run(np.r_[0, chosen], starts, pushes, sustained, held)
            return Drawn(runs[0] if self.models.exact else runs[1 : trusted + 1].mean(axis=0), runs[1:])
        shuffled = np.random.default_rng(self.seed).permutation(self.states.sample.steps)
        starts = np.resize(shuffled, (len(chosen), STARTS))
        draws, reference = (
            self._run(which, starts, pushes, sustained, held) for which in (chosen, 0 * chosen)
        )
        average = reference.mean(axis=0)
        estimate = average if self.models.exact else average + (draws - reference)[:trusted].mean(axis=0)
        # The reference shows how much of a draw's departure is the luck of its few starts. That is taken out,
        # but for as much as the average over the whole sample would have too.
        independent = self.states.independent_starts()[[push.cause for push in pushes]]
        draws -= (reference - average) * (1 - np.sqrt(STARTS / independent))
        return Drawn(estimate, draws)

    def _run(
        self,
        chosen: np.ndarray,
        starts: np.ndarray,
        pushes: Sequence[Push],
        sustained: bool,
        held: Sequence[int],
    ) -> np.ndarray:
        """By (run, lag, variable, push): the mean over each run's `starts`."""
        states, steps, size = self.states, self.horizon + 1, len(self.states.scale)
        responses = np.empty((len(chosen), steps, size, len(pushes)))
        causes, is_held = (
            np.repeat([push.cause for push in pushes], starts.shape[1]),
            np.isin(range(size), held),
        )
        count, pushed = max(RUN_VALUES // (steps * size * len(causes)), 1), steps if sustained else 1
        for first in range(0, len(chosen), count):
            runs = slice(first, first + count)
            times = starts[runs, None] + np.arange(steps)[:, None]
            sizes = np.full((len(times), steps, len(causes)), np.nan)
            sizes[:, :pushed] = np.dstack(
                [states.to_clean(p.cause, times[:, :pushed], p.size) for p in pushes]
            )
            lanes = np.tile(starts[runs], len(pushes))
            changes = propagate(self.models, chosen[runs], states.clean, lanes, causes, sizes, is_held)
            changes = changes.reshape(*changes.shape[:3], len(pushes), -1)
            for variable in np.flatnonzero(states.logarithmic).tolist():
                changes[:, :, variable] = states.to_data(variable, times[:, :, None], changes[:, :, variable])
            responses[runs] = changes.mean(axis=-1) if starts.shape[1] > 1 else changes[..., 0]
        responses *= np.where(states.logarithmic, 1, states.scale)[:, None] / [push.per for push in pushes]
        return responses
