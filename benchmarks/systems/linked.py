"""Autoregressive variables, joined by random links."""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from benchmarks.systems.case import BURN_IN, Case, as_case

Link = tuple[int, int, int, float, Callable[[float], float]]  # cause, effect, lag, weight, shape


def delayed(x: np.ndarray, steps: int) -> np.ndarray:
    return np.concatenate([np.zeros(steps), x[:-steps]])


def red(rng, rows: int, memory: float) -> np.ndarray:
    """An AR(1) process of unit variance."""
    x = lfilter([1], [1, -memory], rng.standard_normal(rows + BURN_IN))[BURN_IN:]
    return x / x.std()


def random_links(
    rng, size: int, count: int, weights: tuple[float, float], shapes=(lambda x: x,)
) -> list[Link]:
    """Random lagged links that follow a hidden order, so the system is stable."""
    order = rng.permutation(size)
    pairs = [(order[a], order[b]) for a in range(size) for b in range(a + 1, size)]
    return [
        (
            *pairs[k],
            int(rng.integers(1, 4)),
            rng.choice([-1, 1]) * rng.uniform(*weights),
            shapes[rng.integers(len(shapes))],
        )
        for k in rng.choice(len(pairs), count, replace=False)
    ]


def driven(rng, links: list[Link], noise: np.ndarray, memory=(0.2, 0.9)) -> np.ndarray:
    """Each variable is an AR(1) process driven by its noise and its standardised causes."""
    size = noise.shape[1]
    keep = rng.uniform(*memory, size)
    done: dict[int, np.ndarray] = {}
    while len(done) < size:
        for effect in range(size):
            inputs = [link for link in links if link[1] == effect]
            if effect in done or any(link[0] not in done for link in inputs):
                continue
            drive = sum(w * shape(delayed(done[c], lag)) for c, _, lag, w, shape in inputs)
            x = lfilter([1], [1, -keep[effect]], drive + noise[:, effect])
            done[effect] = (x - x.mean()) / x.std()
    values = np.column_stack([done[i] for i in range(size)])[BURN_IN:]
    return values * 10 ** rng.uniform(-1, 1, size)


def linear(rng, rows: int, size: int, count: int, weights=(0.15, 0.5), **options) -> Case:
    links = random_links(rng, size, count, weights)
    return as_case(driven(rng, links, rng.standard_normal((rows + BURN_IN, size)), **options), links, 3)
