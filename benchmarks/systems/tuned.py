"""Basic families that the default was tuned on. Each seed draws a new graph, the paper's two aside."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.systems.case import BURN_IN, Case, as_case
from benchmarks.systems.linked import delayed, driven, linear, random_links

ROOT2 = np.sqrt(2)


def _bump(x):
    return np.exp(-x * x / 2)


def paper_linear(rng: np.random.Generator, rows: int = 20_000) -> Case:
    """Equation 9 of Guo, Ofonedu and Wang (2020)."""
    e = rng.standard_normal((5, rows + BURN_IN))
    x1 = lfilter([1], [1, -0.95 * ROOT2, 0.90], e[0])
    x2 = lfilter([1], [1, -0.5], e[1])
    x3 = lfilter([1], [1, -0.25 * ROOT2], -0.5 * delayed(x1, 1) + 0.25 * ROOT2 * delayed(x2, 1) + e[2])
    x4 = lfilter([1], [1, 0.95], -0.25 * ROOT2 * delayed(x3, 1) + e[3])
    drive = 0.5 * delayed(x1, 1) + 0.95 * delayed(x2, 2) - 0.25 * ROOT2 * delayed(x3, 1)
    x5 = lfilter([1], [1, -0.5], drive + e[4])
    values = np.column_stack([x1, x2, x3, x4, x5])[BURN_IN:]
    return as_case(values, [(0, 2), (1, 2), (2, 3), (0, 4), (1, 4), (2, 4)], 3)


def paper_nonlinear(rng: np.random.Generator, rows: int = 20_000) -> Case:
    """Equation 10 of Guo, Ofonedu and Wang (2020)."""

    def feed_back(drive: np.ndarray, gain: float) -> np.ndarray:
        x = drive
        for _ in range(25):  # a contraction: each sweep cuts the error by over five
            x = drive + gain * _bump(delayed(x, 1))
        return x

    e = rng.standard_normal((5, rows + BURN_IN))
    x1 = feed_back(e[0], 0.125 * ROOT2)
    x2 = 1.2 * _bump(delayed(x1, 1)) + e[1]
    x3 = -1.05 * _bump(delayed(x1, 1)) + e[2]
    x4 = feed_back(-1.15 * _bump(delayed(x1, 2)) + 1.35 * _bump(delayed(x3, 1)) + e[3], 0.2 * ROOT2)
    x5 = -1.15 * _bump(delayed(x2, 1)) + e[4]
    values = np.column_stack([x1, x2, x3, x4, x5])[BURN_IN:]
    return as_case(values, [(0, 1), (0, 2), (0, 3), (2, 3), (1, 4)], 3)


def short(rng) -> Case:
    """About forty years of monthly indices."""
    return linear(rng, 500, 10, 12)


def wide(rng) -> Case:
    """More lagged variables than a third of the rows."""
    return linear(rng, 400, 50, 60, (0.2, 0.5))


def persistent(rng) -> Case:
    """Autocorrelation close to a unit root."""
    return linear(rng, 1000, 10, 12, memory=(0.9, 0.99))


def faint(rng) -> Case:
    """Links that only the whole of a long series can show."""
    return linear(rng, 100_000, 8, 10, (0.015, 0.05))


def unrelated(rng) -> Case:
    """No links at all."""
    return linear(rng, 1000, 10, 0, memory=(0.5, 0.98))


def additive(rng) -> Case:
    """Nonlinear links, some of them even functions with no linear correlation."""
    shapes = (
        np.tanh,
        np.abs,
        lambda x: 2 * _bump(x),
        lambda x: np.sin(2 * x),
        lambda x: np.maximum(x, 0),
        lambda x: x,
    )
    links = random_links(rng, 10, 12, (0.3, 0.7), shapes)
    return as_case(driven(rng, links, rng.standard_normal((2000 + BURN_IN, 10))), links, 3)


def interacting(rng) -> Case:
    """Three of the variables also answer to the product of two others."""
    rows, size = 4000 + BURN_IN, 5
    links = random_links(rng, size, 4, (0.2, 0.5))
    base = driven(rng, links, rng.standard_normal((rows + BURN_IN, size)))
    unit = base / base.std(axis=0)
    columns, pairs = [base], [link[:2] for link in links]
    for effect in range(size, size + 3):
        a, b = rng.choice(size, 2, replace=False)
        drive = (
            0.6 * delayed(unit[:, a], int(rng.integers(1, 4))) * delayed(unit[:, b], int(rng.integers(1, 4)))
        )
        columns.append(lfilter([1], [1, -0.4], drive + rng.standard_normal(rows))[:, None])
        pairs += [(a, effect), (b, effect)]
    return as_case(np.hstack(columns)[BURN_IN:], pairs, 3)


def skewed(rng) -> Case:
    """Half of the variables are seen through an exponential, as rainfall and runoff are."""
    case = linear(rng, 1000, 10, 12)
    for name in case.frame.columns[::2]:
        case.frame[name] = np.exp(1.2 * case.frame[name] / case.frame[name].std())
    return case


def spiky(rng) -> Case:
    """One reading in a hundred is a sensor spike."""
    case = linear(rng, 2000, 10, 12)
    hit = rng.random(case.frame.shape) < 0.01
    return case._replace(
        frame=case.frame + hit * 12 * rng.standard_normal(hit.shape) * case.frame.std().to_numpy()
    )


def gappy(rng) -> Case:
    """Three readings in a hundred are missing, and one long stretch of one variable."""
    case = linear(rng, 2000, 10, 12)
    lost = rng.random(case.frame.shape) < 0.03
    lost[600:900, rng.integers(10)] = True
    return case._replace(frame=case.frame.mask(lost))


def episode(rng) -> Case:
    """For a twentieth of the record, a hidden disturbance reaches each variable at its own delay."""
    rows, size = 20_000 + BURN_IN, 8
    links = random_links(rng, size, 10, (0.15, 0.5))
    noise = rng.standard_normal((rows, size))
    start = int(rng.integers(BURN_IN, rows - 1000))
    storm = np.zeros(rows)
    storm[start : start + 1000] = 2.5 * rng.standard_normal(1000)
    for variable in range(size):
        noise[:, variable] += delayed(storm, int(rng.integers(1, 4)))
    return as_case(driven(rng, links, noise), links, 3)


def seasonal(rng) -> Case:
    """Sixty years of monthly values with an annual cycle and a trend, on a time index."""
    case = linear(rng, 720, 8, 9)
    month = np.arange(720)[:, None]
    cycle = rng.uniform(1, 4, 8) * np.sin(2 * np.pi * month / 12 + rng.uniform(0, 6.3, 8))
    cycle += rng.uniform(0, 1, 8) * np.sin(4 * np.pi * month / 12 + rng.uniform(0, 6.3, 8))
    frame = case.frame + (cycle + rng.uniform(-4, 4, 8) * month / 720) * case.frame.std().to_numpy()
    return case._replace(
        frame=frame.set_axis(pd.date_range("1960-01-01", periods=720, freq="MS", name="time"))
    )


def lorenz96(rng) -> Case:
    """The Lorenz (1996) atmosphere at forcing 10, sampled every 0.05 with a little measurement noise."""
    size, step = 12, 0.01

    def slope(x: np.ndarray) -> np.ndarray:
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 10

    x, rows = rng.standard_normal(size), []
    for tick in range(5 * (1000 + BURN_IN)):
        a = slope(x)
        b = slope(x + step / 2 * a)
        c = slope(x + step / 2 * b)
        x = x + step / 6 * (a + 2 * b + 2 * c + slope(x + step * c))
        if tick % 5 == 0:
            rows.append(x)
    values = np.array(rows)[BURN_IN:] + 0.1 * rng.standard_normal((1000, size))
    return as_case(values, [((i + d) % size, i) for i in range(size) for d in (1, -1, -2)], 3)


FAMILIES: dict[str, Callable[..., Case]] = {
    family.__name__: family
    for family in (
        paper_linear, paper_nonlinear, short, wide, persistent, faint, unrelated, additive,
        interacting, skewed, spiky, gappy, episode, seasonal, lorenz96,
    )
}  # fmt: skip
