"""Follow a push through the equations, step by step, and only to the variables that it can reach."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from causaldask.causal_effects.model.models import Models

compiled = njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "arcp"}, error_model="numpy")


class Reach(NamedTuple):
    """A row for each variable that a push can move in a run. Run r's push p has the rows from
    starts[r, p] to starts[r, p + 1], and the first of them is its cause.
    """

    starts: np.ndarray
    variable: np.ndarray

    @classmethod
    def of(cls, models: Models, chosen: np.ndarray, causes: np.ndarray) -> Reach:
        """In each `chosen` model or in the reference, so that the two can be compared row by row."""
        starts = np.zeros((len(chosen), len(causes) + 1), np.int64)
        variables = np.empty(len(chosen) * len(causes) * models.places.shape[1], np.int32)
        _reach(models.bounds, models.used, models.effects, chosen, causes, starts, variables)
        return cls(starts, variables[: starts[-1, -1]])

    @property
    def run(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts)), self.starts[:, -1] - self.starts[:, 0])

    @property
    def push(self) -> np.ndarray:
        counts = np.diff(self.starts)
        return np.repeat(np.indices(counts.shape)[1].ravel(), counts.ravel())

    def within(self, runs: slice) -> Reach:
        starts = self.starts[runs]
        return Reach(starts - starts[0, 0], self.variable[starts[0, 0] : starts[-1, -1]])


def propagate(
    models: Models,
    chosen: np.ndarray,
    reach: Reach,
    steps: int,
    states: np.ndarray,
    starts: np.ndarray,
    pushes: np.ndarray,
    held: np.ndarray,
    detailed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The changes in clean units by (row, step): their mean, and for `detailed` variables each lane's too.

    Run r uses model chosen[r]. In lane l, the cause of push p is raised by pushes[r, p, step, l] for as many
    steps as that has, whatever its parents do. Curves are read at the observed `states`, by (variable, time),
    from starts[r, l] on. The variables that are `held` do not respond.
    """
    means = np.empty((len(reach.variable), steps))
    details = np.empty((np.count_nonzero(detailed[reach.variable]), steps, starts.shape[1]))
    equations = models.bounds, models.used, models.coefficients, models.places
    terms = models.effects, models.terms.lag, models.terms.knot
    _propagate(*equations, *terms, chosen, *reach, states, starts, pushes, held, detailed, means, details)
    return means, details


@compiled
def _reach(
    bounds: np.ndarray,
    used: np.ndarray,
    effects: np.ndarray,
    chosen: np.ndarray,
    causes: np.ndarray,
    starts: np.ndarray,
    variables: np.ndarray,
) -> None:
    latest, count = np.full(bounds.shape[1], -1), 0
    for run in range(len(chosen)):
        for push in range(len(causes)):
            starts[run, push] = first = row = count
            variables[count], latest[causes[push]] = causes[push], count
            count += 1
            while row < count:
                for model in (chosen[run], 0):
                    for index in range(bounds[model, variables[row]], bounds[model, variables[row] + 1]):
                        effect = effects[used[index]]
                        if latest[effect] < first:
                            variables[count], latest[effect] = effect, count
                            count += 1
                row += 1
        starts[run, -1] = count


@compiled
def _propagate(
    bounds: np.ndarray,
    used: np.ndarray,
    coefficients: np.ndarray,
    places: np.ndarray,
    term_effect: np.ndarray,
    term_lag: np.ndarray,
    term_knot: np.ndarray,
    chosen: np.ndarray,
    first_rows: np.ndarray,
    variables: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    pushes: np.ndarray,
    held: np.ndarray,
    detailed: np.ndarray,
    means: np.ndarray,
    details: np.ndarray,
) -> None:
    steps, lanes, detail, most = means.shape[1], starts.shape[1], 0, (bounds[:, -1] - bounds[:, 0]).max()
    changes, weights, knots = np.zeros((len(held), steps, lanes)), np.zeros(most), np.zeros(most)
    causes, effects, lags = np.zeros(most, np.uint32), np.zeros(most, np.uint32), np.zeros(most, np.uint32)
    for run in range(len(chosen)):
        model, pushed_steps = chosen[run], pushes.shape[2]
        for push in range(pushes.shape[1]):
            first, last, count = first_rows[run, push], first_rows[run, push + 1], 0
            source, reached = variables[first], variables[first:last]
            # The links that the push meets, in the order in which they act within a step.
            for cause in reached[np.argsort(places[model][reached])]:
                for index in range(bounds[model, cause], bounds[model, cause + 1]):
                    term = used[index]
                    causes[count], effects[count], lags[count] = cause, term_effect[term], term_lag[term]
                    weights[count], knots[count] = coefficients[index], term_knot[term]
                    count += not held[term_effect[term]]
            for step in range(pushed_steps):
                for lane in range(lanes):
                    changes[source, step, lane] = pushes[run, push, step, lane]
            for step in range(steps):
                for link in range(count):
                    cause, effect, then, weight = (
                        causes[link],
                        effects[link],
                        step + lags[link],
                        weights[link],
                    )
                    if then >= steps or (effect == source and then < pushed_steps):
                        continue
                    if lanes == 1:  # a linear system; the loops below take long to set up
                        changes[effect, then, 0] += weight * changes[cause, step, 0]
                    elif np.isnan(knots[link]):
                        for lane in range(lanes):
                            changes[effect, then, lane] += weight * changes[cause, step, lane]
                    else:
                        for lane in range(lanes):
                            excess = states[cause, starts[run, lane] + step] - knots[link]
                            pushed = excess + changes[cause, step, lane]
                            changes[effect, then, lane] += weight * (max(pushed, 0.0) - max(excess, 0.0))
            for row in range(first, last):
                own = changes[variables[row]]
                if detailed[variables[row]]:
                    for step in range(steps):
                        for lane in range(lanes):
                            details[detail, step, lane] = own[step, lane]
                    detail += 1
                for step in range(steps):
                    total = own[step, 0]
                    for lane in range(1, lanes):
                        total += own[step, lane]
                    means[row, step] = total / lanes
                own[:] = 0
