"""What is reported of the responses: effects by lag, each variable's peak effects, and the links' slopes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.causal_effects.model.posterior import Models
from causaldask.causal_effects.model.responses import TAILS, Drawn, Push, Simulator
from causaldask.causal_effects.model.states import States

LARGEST_UNIT = 3.0  # standard deviations: to push further is to ask about values that were never seen
PUSH_SIZES = np.array([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2])  # standard deviations
PUSH_MODELS = 250  # that each of these sizes is tried on


class Query(NamedTuple):
    """Variables by position. Without a `push`, effects are per unit of the cause."""

    causes: tuple[int, ...]
    effects: tuple[int, ...]
    through: tuple[int, ...]
    push: float | None

    def push_of(self, cause: int, states: States) -> Push:
        if self.push is not None and cause in self.causes:
            return Push(cause, self.push, 1.0)
        size = 1.0 if LARGEST_UNIT * states.spread[cause] >= 1 else float(states.spread[cause])
        return Push(cause, size, size)


@dataclass(frozen=True)
class Measures:
    """Of a group of causes.

    by_lag : for each asked cause, its effects by name, as (estimate or end of the interval, lag, effect).
    by_push : for each asked cause in a nonlinear system, its totals likewise, and then by push size.
    influence, susceptibility : by variable, the sums of its absolute peak effects on the others, and of
        theirs on it, in standard deviations. They add up over groups.
    """

    by_lag: dict[int, dict[str, np.ndarray]]
    by_push: dict[int, np.ndarray]
    influence: Drawn
    susceptibility: Drawn

    def __add__(self, other: Measures) -> Measures:
        return Measures(
            self.by_lag | other.by_lag,
            self.by_push | other.by_push,
            Drawn(*map(np.add, self.influence, other.influence)),
            Drawn(*map(np.add, self.susceptibility, other.susceptibility)),
        )


def measure(simulator: Simulator, query: Query, causes: Sequence[int]) -> Measures:
    """Push each of `causes`, asked or not: a variable's susceptibility is to all the others."""
    pushes = [query.push_of(cause, simulator.states) for cause in causes]
    total = simulator.respond(pushes)
    asked = [place for place, cause in enumerate(causes) if cause in query.causes]
    by_lag, by_push = {}, {}
    if asked:
        own = Drawn(*(part[..., asked] if len(asked) < len(causes) else part for part in total))
        summaries = _summaries(simulator, query, [pushes[place] for place in asked], own)
        by_lag = {causes[p]: {name: s[..., i] for name, s in summaries.items()} for i, p in enumerate(asked)}
    for cause in by_lag if simulator.nonlinear else ():
        sizes = [Push(cause, size, 1.0) for size in PUSH_SIZES * simulator.states.spread[cause]]
        every = max(len(total.draws) // PUSH_MODELS, 1)
        by_push[cause] = simulator.respond(sizes, every=every).summary()[:, :, query.effects]
    return Measures(by_lag, by_push, *_peaks(total, pushes, simulator.states.spread))


def _summaries(simulator: Simulator, query: Query, pushes: list[Push], total: Drawn) -> dict[str, np.ndarray]:
    def watched(drawn: Drawn) -> Drawn:
        return Drawn(*(np.take(part, query.effects, axis=-2) for part in drawn))

    total = watched(total)
    summaries = {
        "total": total.summary(),
        "cumulative": Drawn(*(part.cumsum(axis=-3) for part in total)).summary(),
        "sustained": watched(simulator.respond(pushes, sustained=True)).summary(),
    }
    if query.through:
        bypassing = watched(simulator.respond(pushes, held=query.through))
        summaries["mediated"] = Drawn(*map(np.subtract, total, bypassing)).summary()
    return summaries


def _peaks(total: Drawn, pushes: list[Push], spread: np.ndarray) -> tuple[Drawn, Drawn]:
    causes = [push.cause for push in pushes]
    standard = spread[causes] * [push.per / push.size for push in pushes] / spread[:, None]
    standard[causes, range(len(causes))] = 0
    peaks = [np.nan_to_num(np.abs(part).max(axis=-3) * np.abs(standard)) for part in total]
    placed = np.equal.outer(causes, range(len(spread)))
    return Drawn(*(peak.sum(axis=-2) @ placed for peak in peaks)), Drawn(
        *(peak.sum(axis=-1) for peak in peaks)
    )


class Slopes(NamedTuple):
    """By link. `strength` stacks its mean response to one standard deviation, and its 95% interval."""

    cause: np.ndarray
    effect: np.ndarray
    lag: np.ndarray
    strength: np.ndarray
    probability: np.ndarray
    curved: np.ndarray


def slopes(models: Models, states: States, links: np.ndarray) -> Slopes:
    """Of `links`, by (cause, effect, lag), and of all others that most models have, among those that do."""
    terms, coefficients = models.terms, models.coefficients
    numbers = np.ravel_multi_index((terms.cause, models.effects, terms.lag), links.shape)
    above = states.sample.mean_slopes(terms, push=1)
    distinct, places = np.unique(numbers, return_inverse=True)
    drawn = np.zeros((len(distinct), len(coefficients)))
    np.add.at(drawn, places, (coefficients * above).T)
    cause, effect, lag = np.unravel_index(distinct, links.shape)
    counts = np.count_nonzero(drawn[:, 1 : models.trusted + 1], axis=1)
    probability = counts / models.trusted
    # The two directions of a same-step link are one link.
    mutual = np.zeros(links.shape[:2])
    mutual[cause[lag == 0], effect[lag == 0]] = probability[lag == 0]
    either = probability + np.where(lag == 0, mutual[effect, cause], 0)
    kept = (links[cause, effect, lag] | (either >= 0.5)) & (counts > 0) & (probability >= TAILS[0] * either)
    strength = np.zeros((3, len(distinct)))
    for link in np.flatnonzero(kept):
        draws = drawn[link, 1:][drawn[link, 1:] != 0]
        strength[:, link] = Drawn(drawn[link, 0] if models.exact else draws.mean(), draws).summary()
    deviation = states.clean.std(axis=1)
    strength *= deviation[cause] / deviation[effect]
    curved = np.isin(distinct, numbers[~np.isnan(terms.knot)])
    return Slopes(cause[kept], effect[kept], lag[kept], strength[:, kept], probability[kept], curved[kept])
