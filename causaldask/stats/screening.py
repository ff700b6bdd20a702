"""Find the variables that no test can use: empty, constant, or an exact function of others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

USABLE, EMPTY, CONSTANT, DEPENDENT = range(4)
# The share of a variable's step-to-step variance that rounding in a file can leave unexplained.
TOLERANCE = 1e-5
GLANCE = 1024
_OWN_SHARE = 0.05  # TOLERANCE, seen from one of 5,000 equal parts of a total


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
    steps, known = steps.take(live, axis=1), known.take(live, axis=1)
    correlation = _correlation(steps) if known.all() else None
    alike = _alike(steps, known) if correlation is None else np.abs(correlation) > np.sqrt(1 - TOLERANCE)
    _mark_copies(screening, alike, known, live)
    left = screening.usable[live]
    complete = known[:, left].all(axis=1)
    if np.count_nonzero(complete) > 2 * np.count_nonzero(left) + 8:
        if correlation is None or not left.all():
            correlation = _correlation(steps[np.ix_(complete, left)])
        _mark_sums(screening, correlation, live[left])
    return screening


def _alike(steps: np.ndarray, known: np.ndarray) -> np.ndarray:
    """By pair, on the rows that both have."""
    filled, present = np.where(known, steps, 0), known.astype(float)
    power = (filled**2).T @ present
    return ((filled.T @ filled) ** 2 > (1 - TOLERANCE) * power * power.T) & (present.T @ present > 8)


def _mark_copies(screening: Screening, alike: np.ndarray, known: np.ndarray, live: np.ndarray) -> None:
    for first, second in np.argwhere(np.triu(alike, 1)):
        if screening.usable[live[[first, second]]].all():
            keep, drop = (
                (second, first) if known[:, second].sum() > known[:, first].sum() else (first, second)
            )
            screening.state[live[drop]], screening.repeats[live[drop], live[keep]] = DEPENDENT, True


def _mark_sums(screening: Screening, correlation: np.ndarray, live: np.ndarray) -> None:
    """A total is more closely tied to the others than its parts are, so it is the one that goes."""
    while len(live) > 2 and not _plainly_free(correlation):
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


def _plainly_free(correlation: np.ndarray) -> bool:
    """A tenth of the cost of the inverse: the last part of any sum would have next to nothing of its own."""
    try:
        return bool(np.linalg.cholesky(correlation).diagonal().min() ** 2 > _OWN_SHARE)
    except np.linalg.LinAlgError:
        return False


def _correlation(samples: np.ndarray) -> np.ndarray:
    """A column that never changes is tied to no other."""
    centred = samples - samples.mean(axis=0) if len(samples) else samples
    scatter = centred.T @ centred
    spread = np.sqrt(np.diag(scatter))
    spread[spread == 0] = 1
    scatter /= spread
    scatter /= spread[:, None]
    np.fill_diagonal(scatter, 1)
    return scatter
