"""Families with feedback, and with other dynamics and noise. The default method was tuned on them too."""

from collections.abc import Callable

import numpy as np

from benchmarks.systems.case import BURN_IN, Case, as_case


def _weights(rng, size: int, count: int, sizes: tuple[float, float], lags: int = 3) -> np.ndarray:
    """By (lag from 1, cause, effect): `count` links anywhere, so loops arise, and each variable's memory."""
    while True:
        weights = np.zeros((lags, size, size))
        weights[0] = np.diag(rng.uniform(0.1, 0.7, size))
        for cause, effect in rng.permutation(np.argwhere(~np.eye(size, dtype=bool)))[:count]:
            weights[rng.integers(lags), cause, effect] = rng.choice([-1, 1]) * rng.uniform(*sizes)
        companion = np.vstack([np.hstack(weights.swapaxes(1, 2)), np.eye(size * (lags - 1), size * lags)])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.95:
            return weights


def _iterate(rows: int, weights: np.ndarray, step: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """`step` gets the past, by (lag from 1, variable), and the time."""
    lags, size = weights.shape[:2]
    values = np.zeros((rows + BURN_IN, size))
    for time in range(lags, len(values)):
        values[time] = step(values[time - lags : time][::-1], time)
    return values[BURN_IN:]


def _drive(past: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("lc,lce->e", past, weights)


def _case(values: np.ndarray, weights: np.ndarray) -> Case:
    return as_case(values, np.argwhere(weights.any(axis=0)), len(weights))


def feedback(rng) -> Case:
    """Loops at delays of up to five steps, with Laplace noise."""
    weights = _weights(rng, 12, 22, (0.12, 0.35), lags=5)
    return _case(
        _iterate(800, weights, lambda past, _: _drive(past, weights) + rng.laplace(size=12)), weights
    )


def thresholds(rng) -> Case:
    """A cause acts only on the part of it that lies outside a dead band."""
    weights = _weights(rng, 8, 11, (0.4, 0.8))
    own = weights * np.eye(8)

    def step(past, _):
        beyond = past - past.clip(-1, 1)
        return _drive(past, own) + _drive(beyond, weights - own) + rng.logistic(0, 0.6, 8)

    return _case(_iterate(1500, weights, step), weights)


def ripples(rng) -> Case:
    """Links that rise and fall more than once, with bimodal noise."""
    weights = _weights(rng, 8, 11, (0.3, 0.6))
    own = weights * np.eye(8)

    def step(past, _):
        shaped = 2 * np.sinc(past) + np.sqrt(np.abs(past)) * (past < 0)
        return _drive(past, own) + _drive(shaped, weights - own) + rng.normal(rng.choice([-0.7, 0.7], 8), 0.5)

    return _case(_iterate(2000, weights, step), weights)


def food_web(rng) -> Case:
    """Ricker's populations, each fed by its prey and eaten by its predator."""
    size, growth = 8, rng.uniform(0.5, 1.5, 8)
    weights = np.zeros((2, size, size))
    weights[0] = np.diag(rng.uniform(0.2, 0.5, size - 1), 1) - np.diag(rng.uniform(0.2, 0.5, size - 1), -1)

    def step(logs, _):
        excess = np.exp(logs) - 1
        return logs[0] - growth * excess[0] + _drive(excess, weights) + rng.normal(0, 0.15, size)

    return _case(np.exp(_iterate(500, weights, step)), weights)


def counts(rng) -> Case:
    """Rare events that set off others, as in a Hawkes process."""
    weights = np.abs(_weights(rng, 10, 12, (0.1, 0.3))) * (1 - 0.6 * np.eye(10))
    return _case(_iterate(3000, weights, lambda past, _: rng.poisson(0.15 + _drive(past, weights))), weights)


def grades(rng) -> Case:
    """Four ordered classes, each drawn from a logistic model of earlier classes."""
    weights = _weights(rng, 8, 10, (0.25, 0.6))

    def step(past, _):
        return np.digitize(_drive(past, weights) + rng.logistic(size=8), [-1.2, 0, 1.2]) - 1.5

    return _case(_iterate(1500, weights, step), weights)


def restless(rng) -> Case:
    """Noise whose size wanders, alike in all variables, and links whose strength comes and goes."""
    weights, phases = _weights(rng, 10, 14, (0.15, 0.4)), rng.uniform(0, 6.3, (10, 10))
    loudness = np.exp(np.convolve(rng.normal(0, 0.12, 2000), np.ones(40), "same"))

    def step(past, time):
        now = weights * np.where(np.eye(10), 1, 1 + 0.7 * np.sin(time / 150 + phases))
        return _drive(past, now) + loudness[time] * rng.standard_normal(10)

    return _case(_iterate(1500, weights, step), weights)


def unseen(rng) -> Case:
    """Three of thirteen variables are not recorded. A path through them counts as a link."""
    weights = _weights(rng, 13, 20, (0.2, 0.45), lags=2)
    values = _iterate(1000, weights, lambda past, _: _drive(past, weights) + rng.standard_normal(13))
    linked = weights.any(axis=0)
    for hidden in range(10, 13):
        linked |= np.outer(linked[:, hidden], linked[hidden])
    return as_case(values[:, :10], np.argwhere(linked[:10, :10]), 4)


def averaged(rng) -> Case:
    """Means over six steps of a faster system, as monthly means are of the weather."""
    weights = _weights(rng, 8, 9, (0.2, 0.4), lags=1) * 0.5 + 0.5 * np.eye(8)
    values = _iterate(4800, weights, lambda past, _: _drive(past, weights) + rng.standard_normal(8))
    return _case(values.reshape(-1, 6, 8).mean(axis=1), weights)._replace(max_lag=2)


def instant(rng) -> Case:
    """A third of the links act within the step. The noise is Weibull in half of the variables."""
    weights, within = _weights(rng, 10, 10, (0.2, 0.4)), np.zeros((10, 10))
    for cause, effect in rng.permutation(np.transpose(np.triu_indices(10, 1)))[:5]:
        within[cause, effect] = rng.choice([-1, 1]) * rng.uniform(0.2, 0.5)
    spread = np.linalg.inv(np.eye(10) - within)

    def step(past, _):
        noise = np.where(np.arange(10) % 2, 2 * rng.weibull(2, 10) - 1.77, rng.standard_normal(10))
        return (_drive(8 * np.tanh(past / 8), weights) + noise) @ spread

    return as_case(_iterate(600, weights, step), np.argwhere(weights.any(axis=0) | (within != 0)), 3)


def bottlenecks(rng) -> Case:
    """Each of four effects follows the smaller of two causes."""
    weights = _weights(rng, 10, 4, (0.2, 0.4), lags=2)
    causes = np.array([rng.choice(6, 2, replace=False) for _ in range(4)])

    def step(past, _):
        scarcer = np.minimum(past[0, causes[:, 0]], past[1, causes[:, 1]])
        return _drive(past, weights) + np.r_[np.zeros(6), 0.5 * scarcer] + rng.uniform(-1.7, 1.7, 10)

    links = [(cause, 6 + effect) for effect, pair in enumerate(causes) for cause in pair]
    return as_case(_iterate(1000, weights, step), [*links, *np.argwhere(weights.any(axis=0))], 2)


def oscillators(rng) -> Case:
    """A ring of noisy van der Pol oscillators, of which only the positions are recorded."""
    size, tick, pace = 6, 0.05, rng.uniform(0.7, 1.4, 6)
    place, speed, rows = rng.standard_normal(size), np.zeros(size), []
    for _ in range(10 * (1500 + BURN_IN)):
        pull = 0.5 * (1 - place**2) * speed - pace**2 * place + 0.15 * np.roll(place, 1)
        speed = speed + tick * pull + 0.5 * np.sqrt(tick) * rng.standard_normal(size)
        place = place + tick * speed
        rows.append(place)
    return as_case(np.array(rows)[::10][BURN_IN:], [(i, (i + 1) % size) for i in range(size)], 3)


FAMILIES = {
    family.__name__: family
    for family in (
        feedback, thresholds, ripples, food_web, counts, grades,
        restless, unseen, averaged, instant, bottlenecks, oscillators,
    )
}  # fmt: skip
