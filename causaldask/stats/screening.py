"""Find the variables that no test can use: empty, constant, or an exact function of others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

USABLE, EMPTY, CONSTANT, DEPENDENT = range(4)
# The share of a variable's step-to-step variance that rounding in a file can leave unexplained.
TOLERANCE = 1e-5
GLANCE = 1024


@dataclass(frozen=True)
class Screening:
    """`state` by variable; `repeats[v]` marks the variables that determine a DEPENDENT variable v."""

    state: np.ndarray
    repeats: np.ndarray

    @property
    def usable(self) -> np.ndarray:
        return self.state == USABLE

    def reasons(self, names: tuple[str, ...]) -> dict[str, str]:
        words = {EMPTY: "has no values", CONSTANT: "is constant"}
        return {
            names[v]: words.get(self.state[v])
            or f"repeats {' and '.join(names[other] for other in np.flatnonzero(self.repeats[v]))}"
            for v in np.flatnonzero(~self.usable)
        }


def screen(values: np.ndarray, precedence: np.ndarray) -> Screening:
    """Of equal variables, the one that comes first in `precedence` (a rank by variable) stays."""
    rows, size = values.shape
    if rows > 2 * (GLANCE + 4 * size):
        # What varies freely in a few rows varies freely in all.
        at = np.linspace(1, rows - 1, GLANCE + 4 * size).astype(int)
        glance = _screen(values[at], values[at] - values[at - 1], precedence)
        if glance.usable.all():
            return glance
    return _screen(values, np.diff(values, axis=0), precedence)


def _screen(values: np.ndarray, steps: np.ndarray, precedence: np.ndarray) -> Screening:
    size = values.shape[1]
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    state = np.where(np.isnan(low), EMPTY, np.where(high - low <= 1e-14 * np.abs(high), CONSTANT, USABLE))
    screening = Screening(state.astype(np.int8), np.zeros((size, size), bool))
    # Steps, not levels: two random walks that move together are close, but not the same.
    known = ~np.isnan(steps)
    live = np.flatnonzero(screening.usable & (known.sum(axis=0) > 8))
    live = live[np.argsort(precedence[live])]
    _mark_copies(screening, steps[:, live], known[:, live], live)
    live = live[screening.usable[live]]
    complete = steps[:, live][known[:, live].all(axis=1)]
    if len(complete) > 2 * len(live) + 8:
        _mark_sums(screening, complete, live)
    return screening


def _mark_copies(screening: Screening, steps: np.ndarray, known: np.ndarray, live: np.ndarray) -> None:
    """Pairs, on the rows that both have."""
    if known.all():
        alike = _correlation(steps) ** 2 > 1 - TOLERANCE
    else:
        filled, present = np.where(known, steps, 0), known.astype(float)
        power = (filled**2).T @ present
        alike = ((filled.T @ filled) ** 2 > (1 - TOLERANCE) * power * power.T) & (present.T @ present > 8)
    for first, second in np.argwhere(np.triu(alike, 1)):
        if screening.usable[live[[first, second]]].all():
            keep, drop = (
                (second, first) if known[:, second].sum() > known[:, first].sum() else (first, second)
            )
            screening.state[live[drop]], screening.repeats[live[drop], live[keep]] = DEPENDENT, True


def _mark_sums(screening: Screening, steps: np.ndarray, live: np.ndarray) -> None:
    """A total is more closely tied to the others than its parts are, so it is the one that goes."""
    correlation = _correlation(steps)
    while len(live) > 2:
        precision = np.linalg.inv(correlation + 1e-12 * np.eye(len(live)))
        determined = np.diag(precision) > 1 / TOLERANCE
        if not determined.any():
            return
        ties = np.abs(correlation[:, determined]).sum(axis=1).round(9)
        drop = len(live) - 1 - int(np.argmax(np.where(determined, ties, -1)[::-1]))
        rest = np.arange(len(live)) != drop
        parts = rest & (np.abs(precision[drop]) > 0.01 * precision[drop, drop])
        screening.state[live[drop]], screening.repeats[live[drop], live[parts]] = DEPENDENT, True
        live, correlation = live[rest], correlation[np.ix_(rest, rest)]


def _correlation(samples: np.ndarray) -> np.ndarray:
    """A column that never changes is tied to no other."""
    centred = samples - samples.mean(axis=0) if len(samples) else samples
    scatter = centred.T @ centred
    spread = np.sqrt(np.diag(scatter))
    spread[spread == 0] = 1
    correlation = scatter / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    return correlation
