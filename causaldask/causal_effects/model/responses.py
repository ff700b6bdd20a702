"""Responses to a push in the data's units, averaged over observed states, with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from causaldask.causal_effects.model.models import Models
from causaldask.causal_effects.model.propagation import Reach, propagate
from causaldask.causal_effects.model.states import States

STARTS = 32  # observed states that each model is tried on, where the response depends on the state
RUN_VALUES = 2**19  # that one call of `propagate` works out
TAILS = (0.025, 0.975)


class Push(NamedTuple):
    """Raise `cause` by `size`, in its own units, and report the response divided by `per`."""

    cause: int
    size: float
    per: float


class Drawn(NamedTuple):
    """An estimate, and its draws along a further, last axis."""

    estimate: np.ndarray
    draws: np.ndarray

    def summary(self) -> np.ndarray:
        """The estimate and the ends of its 95% interval, stacked. The interval always holds the estimate."""
        ordered = self.draws.copy()
        ordered.sort()
        low, high = (ordered[..., round(tail * (ordered.shape[-1] - 1))] for tail in TAILS)
        return np.stack([self.estimate, np.minimum(low, self.estimate), np.maximum(high, self.estimate)])


@dataclass(frozen=True)
class Responses:
    """`estimate` is by (push, variable, lag). `draws` is by (row of `reach`, lag); the rest are zero."""

    reach: Reach
    estimate: np.ndarray
    draws: np.ndarray

    def __sub__(self, other: Responses) -> Responses:
        return replace(self, estimate=self.estimate - other.estimate, draws=self.draws - other.draws)

    def cumulative(self) -> Responses:
        return replace(self, estimate=self.estimate.cumsum(axis=-1), draws=self.draws.cumsum(axis=-1))

    def thinned(self, every: int) -> Responses:
        """With one draw in `every`."""
        if every == 1:
            return self
        starts, rows = self.reach.starts[::every], self.reach.run % every == 0
        skipped = np.cumsum(starts[:, 0] - np.r_[0, starts[:-1, -1]])
        return Responses(
            Reach(starts - skipped[:, None], self.reach.variable[rows]), self.estimate, self.draws[rows]
        )

    def summary(self, variables: Sequence[int]) -> np.ndarray:
        """As Drawn's, by (push, one of `variables`, lag). A pair that few draws move needs no sorting."""
        count, (pushes, size, lags) = len(self.reach.starts), self.estimate.shape
        pairs, watched = self.reach.push * size + self.reach.variable, np.isin(range(size), variables)
        often = (np.bincount(pairs, minlength=pushes * size) >= TAILS[0] * count - 1) & np.tile(
            watched, pushes
        )
        rows, draws = often[pairs], np.zeros((count, np.count_nonzero(often), lags))
        draws[self.reach.run[rows], np.cumsum(often)[pairs[rows]] - 1] = self.draws.compress(rows, axis=0)
        estimate = self.estimate.reshape(-1, lags)
        summary = Drawn(estimate, np.zeros(1)).summary()
        summary[:, often] = Drawn(estimate[often], np.moveaxis(draws, 0, -1)).summary()
        return summary.reshape(3, pushes, size, lags)[:, :, variables]


@dataclass(frozen=True)
class Simulator:
    """Pushes the models, and watches them for `horizon` steps."""

    models: Models
    states: States
    horizon: int
    seed: int

    @cached_property
    def nonlinear(self) -> bool:
        return self.models.curved or bool(self.states.logarithmic.any())

    def respond(
        self, pushes: Sequence[Push], sustained: bool = False, held: Sequence[int] = (), every: int = 1
    ) -> Responses:
        """From one model in `every`.

        A `sustained` push keeps the cause raised at every step. The variables that are `held` do not respond.
        """
        chosen, causes = np.arange(1, len(self.models.places), every), np.array([p.cause for p in pushes])
        reach, trusted = (
            Reach.of(self.models, chosen, causes),
            int(np.sum(chosen <= self.models.trusted)),
        )
        starts = np.zeros((len(chosen), 1), np.int64)
        if self.nonlinear:
            shuffled = np.random.default_rng(self.seed).permutation(self.states.sample.steps)
            starts = np.resize(shuffled, (len(chosen), STARTS))
        draws = self._run(chosen, reach, starts, pushes, sustained, held)
        if not (self.nonlinear or self.models.exact):
            return Responses(reach, self._mean(reach, draws, trusted), draws)
        tried = len(chosen) if self.nonlinear else 1
        reference = self._run(0 * chosen[:tried], reach, starts, pushes, sustained, held)
        estimate = average = self._mean(reach, reference, tried)
        if not self.models.exact:
            estimate = average + self._mean(reach, draws - reference, trusted)
        if self.nonlinear:
            # The reference shows how much of a draw's departure is the luck of its few starts. That is taken
            # out, but for as much as the average over the whole sample would have too.
            push, luck = reach.push, 1 - np.sqrt(STARTS / self.states.independent_starts(causes))
            draws -= (reference - average[push, reach.variable]) * luck[push, None]
        return Responses(reach, estimate, draws)

    def _mean(self, reach: Reach, draws: np.ndarray, runs: int) -> np.ndarray:
        """By (push, variable, lag), over the first so many `runs`."""
        reach, size = reach.within(slice(runs)), len(self.states.scale)
        pairs, rows, pushes = (
            reach.push * size + reach.variable,
            len(reach.variable),
            reach.starts.shape[1] - 1,
        )
        weights = csc_array((np.full(rows, 1 / runs), pairs, np.arange(rows + 1)), (pushes * size, rows))
        return (weights @ draws[:rows]).reshape(pushes, size, -1)

    def _run(
        self,
        chosen: np.ndarray,
        reach: Reach,
        starts: np.ndarray,
        pushes: Sequence[Push],
        sustained: bool,
        held: Sequence[int],
    ) -> np.ndarray:
        """By (row, lag), for the first runs of `reach`: the mean over each run's `starts`."""
        states, steps, reach = self.states, self.horizon + 1, reach.within(slice(len(chosen)))
        is_held, responses = np.isin(range(len(states.scale)), held), np.empty((len(reach.variable), steps))
        pers = np.array([push.per for push in pushes])
        count = max(RUN_VALUES * len(chosen) // (steps * starts.shape[1] * len(reach.variable)), 1)
        for first in range(0, len(chosen), count):
            runs = slice(first, min(first + count, len(chosen)))
            times, part = starts[runs, None] + np.arange(steps)[:, None], reach.within(runs)
            pushed = times if sustained else times[:, :1]
            sizes = np.stack([states.to_clean(push.cause, pushed, push.size) for push in pushes], axis=1)
            means, details = propagate(
                self.models,
                chosen[runs],
                part,
                steps,
                states.clean,
                starts[runs],
                sizes,
                is_held,
                states.logarithmic,
            )
            factors = np.where(states.logarithmic, 1, states.scale)[part.variable] / pers[part.push]
            if len(rows := np.flatnonzero(states.logarithmic[part.variable])):
                variables, run = part.variable[rows], part.run[rows]
                for variable in np.unique(variables).tolist():
                    own = variables == variable
                    means[rows[own]] = states.to_data(variable, times[run[own]], details[own]).mean(axis=-1)
            np.multiply(means, factors[:, None], out=responses[reach.starts[first, 0] :][: len(means)])
        return responses
