"""What is reported of the responses: effects by lag, each variable's peak effects, and the links' slopes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from causaldask.causal_effects.model.models import Models
from causaldask.causal_effects.model.responses import TAILS, Drawn, Push, Responses, Simulator
from causaldask.causal_effects.model.states import States

LARGEST_UNIT = 3.0  # standard deviations: to push further is to ask about values that were never seen
PUSH_SIZES = np.array([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2])  # standard deviations
BATCH_VALUES = 2**22  # draws x lags x variables x causes, were each push to reach all
# Only the influences need the pairs that were not asked for. Where those are many, they take fewer models.
UNASKED_PAIRS, PEAK_MODELS = 1000, 40  # the fewest that have a 2.5% tail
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

    by_lag : for each asked cause, its effects by name, as (estimate or end of the interval, effect, lag).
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
    states, (models, size) = simulator.states, simulator.models.places.shape
    asked, draws = set(query.causes), models - 1
    sparingly = int(np.clip((size - len(asked)) * size // UNASKED_PAIRS, 1, max(draws // PEAK_MODELS, 1)))
    blank = np.zeros(size), np.zeros((size, len(range(0, draws, sparingly))))
    measures = Measures({}, {}, Drawn(*blank), Drawn(*map(np.copy, blank)))
    for wanted, every in ((True, 1), (False, sparingly)):
        count = max(BATCH_VALUES * every // (draws * (simulator.horizon + 1) * size), 1)
        pushes = [query.push_of(cause, states) for cause in causes if (cause in asked) == wanted]
        for batch in (pushes[first : first + count] for first in range(0, len(pushes), count)):
            total = simulator.respond(batch, every=every)
            _add_peaks(measures, total.thinned(sparingly // every), batch, states.spread)
            if wanted:
                measures.by_lag.update(_summaries(simulator, query, batch, total))
    for cause in measures.by_lag if simulator.nonlinear else ():
        sizes = [Push(cause, size, 1.0) for size in PUSH_SIZES * states.spread[cause]]
        responses = simulator.respond(sizes, every=max(draws // PUSH_MODELS, 1))
        measures.by_push[cause] = np.moveaxis(responses.summary(query.effects), 1, -1)
    return measures


def _summaries(
    simulator: Simulator, query: Query, pushes: list[Push], total: Responses
) -> dict[int, dict[str, np.ndarray]]:
    responses = {
        "total": total,
        "cumulative": total.cumulative(),
        "sustained": simulator.respond(pushes, sustained=True),
    }
    if query.through:
        responses["mediated"] = total - simulator.respond(pushes, held=query.through)
    summaries = {name: own.summary(query.effects) for name, own in responses.items()}
    return {
        push.cause: {name: summary[:, place] for name, summary in summaries.items()}
        for place, push in enumerate(pushes)
    }


def _add_peaks(measures: Measures, total: Responses, pushes: list[Push], spread: np.ndarray) -> None:
    causes, reach = np.array([push.cause for push in pushes]), total.reach
    standard = np.abs(spread[causes] * [push.per / push.size for push in pushes])[:, None] / spread
    standard[range(len(causes)), causes] = 0
    peaks = np.nan_to_num(np.abs(total.estimate).max(axis=-1) * standard)
    measures.influence.estimate[causes] += peaks.sum(axis=1)
    measures.susceptibility.estimate[:] += peaks.sum(axis=0)
    run, push = reach.run, reach.push
    peaks = np.nan_to_num(np.abs(total.draws.T, order="C").max(axis=0) * standard[push, reach.variable])
    for drawn, variable in ((measures.influence, causes[push]), (measures.susceptibility, reach.variable)):
        np.add.at(drawn.draws.ravel(), variable * len(reach.starts) + run, peaks)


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
    terms = models.terms
    numbers = np.ravel_multi_index((terms.cause, models.effects, terms.lag), links.shape)
    above = states.sample.mean_slopes(terms, push=1)
    distinct, places = np.unique(numbers, return_inverse=True)
    entries = models.coefficients * above[models.used], (places[models.used], models.owners)
    drawn = csr_array(entries, (len(distinct), len(models.places)))
    cause, effect, lag = np.unravel_index(distinct, links.shape)
    counts = (drawn[:, 1 : models.trusted + 1] != 0).sum(axis=1)
    probability = counts / models.trusted
    # The two directions of a same-step link are one link.
    mutual = np.zeros(links.shape[:2])
    mutual[cause[lag == 0], effect[lag == 0]] = probability[lag == 0]
    either = probability + np.where(lag == 0, mutual[effect, cause], 0)
    kept = (links[cause, effect, lag] | (either >= 0.5)) & (counts > 0) & (probability >= TAILS[0] * either)
    strength = np.zeros((3, len(distinct)))
    for link, own in zip(np.flatnonzero(kept), drawn[kept].toarray(), strict=True):
        draws = own[1:][own[1:] != 0]
        strength[:, link] = Drawn(own[0] if models.exact else draws.mean(), draws).summary()
    deviation = states.clean.std(axis=1)
    strength *= deviation[cause] / deviation[effect]
    curved = np.isin(distinct, numbers[~np.isnan(terms.knot)])
    return Slopes(cause[kept], effect[kept], lag[kept], strength[:, kept], probability[kept], curved[kept])
