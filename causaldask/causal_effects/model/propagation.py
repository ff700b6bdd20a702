"""Follow a push through the equations, step by step."""

from __future__ import annotations

import numpy as np
from numba import njit

from causaldask.causal_effects.model.posterior import Models


def propagate(
    models: Models,
    chosen: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    causes: np.ndarray,
    pushes: np.ndarray,
    held: np.ndarray,
) -> np.ndarray:
    """The change in every variable, by (run, step, variable, lane), in clean units.

    Run r uses model chosen[r]. In its lane l, causes[l] is raised by pushes[r, step, l] wherever that is
    not NaN, whatever its parents do. Curves are read at the observed `states`, by (variable, time), from
    starts[r, l] on. The variables that are `held` do not respond.
    """
    changes = np.zeros((len(chosen), pushes.shape[1], len(held), len(causes)))
    equations = models.bounds, *models.terms, models.coefficients, models.orders
    _propagate(*equations, chosen, states, starts, causes, pushes, held, changes)
    return changes


@njit(cache=True, nogil=True, fastmath={"contract"})
def _propagate(
    bounds: np.ndarray,
    term_cause: np.ndarray,
    term_lag: np.ndarray,
    term_knot: np.ndarray,
    coefficients: np.ndarray,
    orders: np.ndarray,
    chosen: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    causes: np.ndarray,
    pushes: np.ndarray,
    held: np.ndarray,
    changes: np.ndarray,
) -> None:
    runs, steps, variables, lanes = changes.shape
    used, ends = np.zeros(len(term_cause), np.int64), np.zeros(variables + 1, np.int64)
    for run in range(runs):
        model, count = chosen[run], 0
        for effect in range(variables):
            for term in range(bounds[effect], bounds[effect + 1]):
                used[count] = term
                count += coefficients[model, term] != 0 and not held[effect]
            ends[effect + 1] = count
        for step in range(steps):
            for effect in orders[model]:
                for index in range(ends[effect], ends[effect + 1]):
                    term = used[index]
                    then, cause, weight = step - term_lag[term], term_cause[term], coefficients[model, term]
                    if then < 0:
                        continue
                    if np.isnan(term_knot[term]):
                        for lane in range(lanes):
                            changes[run, step, effect, lane] += weight * changes[run, then, cause, lane]
                        continue
                    for lane in range(lanes):
                        excess = states[cause, starts[run, lane] + then] - term_knot[term]
                        pushed = excess + changes[run, then, cause, lane]
                        changes[run, step, effect, lane] += weight * (max(pushed, 0.0) - max(excess, 0.0))
                for lane in range(lanes):
                    if causes[lane] == effect and not np.isnan(pushes[run, step, lane]):
                        changes[run, step, effect, lane] = pushes[run, step, lane]
