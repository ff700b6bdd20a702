"""Systems observed as real ones are: averaged, smoothed, noisy, with hidden drivers and odd cycles.

The default method was tuned on them too.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.systems.case import BURN_IN, Case, as_case, dated
from benchmarks.systems.linked import delayed, driven, linear, random_links, red


def _unit(frame: pd.DataFrame) -> pd.DataFrame:
    return (frame - frame.mean()) / frame.std()


def noisy_sensors(rng) -> Case:
    """Every variable is read with an error of a third to two thirds of its spread."""
    case = linear(rng, 8000, 10, 12, (0.3, 0.6), memory=(0.6, 0.95))
    return case._replace(
        frame=_unit(case.frame) + rng.uniform(0.3, 0.7, 10) * rng.standard_normal((8000, 10))
    )


def monthly_means(rng) -> Case:
    """Means over six steps of a faster system, as monthly means are of weather."""
    case = linear(rng, 6 * 2000, 8, 9, (0.15, 0.35), memory=(0.7, 0.95))
    return case._replace(frame=case.frame.groupby(np.arange(len(case.frame)) // 6).mean())


def smoothed(rng) -> Case:
    """Half of the variables are published as centred running means, as the Oceanic Nino Index is."""
    case = linear(rng, 900, 8, 9, (0.25, 0.5))
    frame = case.frame.copy()
    for name, width in zip(frame.columns[::2], (3, 3, 5, 3), strict=True):
        frame[name] = frame[name].rolling(width, center=True).mean()
    return dated(case._replace(frame=frame.dropna().round(3), max_lag=6), "MS")


def hidden_delays(rng) -> Case:
    """Two unrecorded fast drivers each reach five variables, at unequal delays."""
    rows, size = 3000 + BURN_IN, 12
    links, noise = random_links(rng, size, 10, (0.2, 0.5)), rng.standard_normal((rows, size))
    for _ in range(2):
        driver = red(rng, rows, 0.4)
        for variable in rng.choice(size, 5, replace=False):
            noise[:, variable] += rng.uniform(0.7, 1.2) * delayed(driver, int(rng.integers(1, 4)))
    return as_case(driven(rng, links, noise), links, 3)


def shared_weather(rng) -> Case:
    """One persistent unrecorded driver reaches every variable, as weather reaches every gauge."""
    rows, size = 3000 + BURN_IN, 12
    links, driver = random_links(rng, size, 12, (0.2, 0.5)), red(rng, rows, 0.7)
    noise = rng.standard_normal((rows, size)) + driver[:, None] * rng.uniform(0.5, 2, size)
    return as_case(driven(rng, links, noise), links, 3)


def working_week(rng) -> Case:
    """Daily values that each have their own profile over the week."""
    case = linear(rng, 2200, 8, 6)
    profile = rng.standard_normal((7, 8)) + 2 * rng.uniform(0, 1, 8) * (np.arange(7)[:, None] > 4)
    return dated(case._replace(frame=_unit(case.frame) + profile[np.arange(2200) % 7]), "D")


def tides(rng) -> Case:
    """Hourly values with lunar and solar tides, each at its own phase."""
    case, hour = linear(rng, 4000, 6, 4), np.arange(4000)[:, None]
    waves = sum(
        rng.uniform(1, 3, 6) * np.sin(2 * np.pi * hour / period + rng.uniform(0, 6.3, 6))
        for period in (12.4206, 12.0, 25.8193)
    )
    return dated(case._replace(frame=_unit(case.frame) + waves), "h")


def undated_cycle(rng) -> Case:
    """Monthly values with an annual cycle, given as a bare array."""
    case, month = linear(rng, 600, 8, 8), np.arange(600)[:, None]
    cycle = sum(
        rng.uniform(1, 4, 8) / k * np.sin(2 * np.pi * k * month / 12 + rng.uniform(0, 6.3, 8)) for k in (1, 2)
    )
    return case._replace(frame=_unit(case.frame) + cycle)


def _pairs(
    rng, rows: int, effect: Callable[[np.ndarray], np.ndarray], count: int = 4
) -> tuple[np.ndarray, list]:
    """Separate pairs of a cause and its effect."""
    columns = []
    for _ in range(count):
        cause = red(rng, rows, rng.uniform(0.3, 0.7))
        columns += [cause, lfilter([1], [1, -0.4], effect(cause) + rng.standard_normal(rows))]
    return np.column_stack(columns), [(2 * k, 2 * k + 1) for k in range(count)]


def seasonal_links(rng) -> Case:
    """Each link is positive in one season and negative in the opposite one."""

    def effect(cause):
        return 0.6 * np.cos(2 * np.pi * np.arange(840) / 12 + rng.uniform(0, 6.3)) * delayed(cause, 1)

    return dated(as_case(*_pairs(rng, 840, effect), 3), "MS")


def long_delays(rng) -> Case:
    """Daily values whose links take 30 to 90 days."""
    return dated(
        as_case(*_pairs(rng, 8000, lambda x: 0.3 * delayed(x, int(rng.integers(30, 91)))), None), "D"
    )


def slow_response(rng) -> Case:
    """Each effect is spread thinly over sixty days, as groundwater answers to rain."""
    kernel = np.r_[0, np.hanning(62)[1:-1]]
    return dated(
        as_case(*_pairs(rng, 6000, lambda x: 0.5 * lfilter(kernel / kernel.sum(), [1], x)), None), "D"
    )


def variance_links(rng) -> Case:
    """Each cause sets the spread of its effect, and not its mean."""
    return as_case(*_pairs(rng, 3000, lambda x: np.exp(0.5 * delayed(x, 1)) * rng.standard_normal(3000)), 3)


def same_step_curves(rng) -> Case:
    """Effects within one step that have no linear part."""
    return as_case(*_pairs(rng, 1500, lambda x: 0.7 * x**2), 3)


def staggered(rng) -> Case:
    """Stations that open and close at different times; each covers about half of the record."""
    case = linear(rng, 6000, 16, 18, (0.25, 0.5))
    opens, step = rng.integers(0, 2400, 16), np.arange(6000)[:, None]
    return case._replace(frame=case.frame.where((step >= opens) & (step < opens + 3600)))


def dense(rng) -> Case:
    """Four pairs in ten are linked."""
    return linear(rng, 1500, 15, 42, (0.1, 0.3))


def brief(rng) -> Case:
    """Seventy yearly values."""
    return linear(rng, 70, 5, 4, (0.4, 0.7))


FAMILIES: dict[str, Callable[..., Case]] = {
    family.__name__: family
    for family in (
        noisy_sensors, monthly_means, smoothed, hidden_delays, shared_weather, working_week, tides,
        undated_cycle, seasonal_links, long_delays, slow_response, variance_links, same_step_curves,
        staggered, dense, brief,
    )
}  # fmt: skip
