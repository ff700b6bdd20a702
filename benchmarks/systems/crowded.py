"""Families of many variables, most of them under hidden drivers. Only `slow_ocean` was used in tuning."""

import numpy as np
from scipy.signal import lfilter

from benchmarks.systems.case import BURN_IN, Case
from benchmarks.systems.held_out import Web


def _weather(rng, rows: int, memory: float) -> np.ndarray:
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(rows + BURN_IN))


def regional_weather(rng) -> Case:
    """Stations along a line. Each of three weather systems fades with the distance from its centre."""
    web, places = Web.drawn(rng, 90, 70), rng.uniform(0, 3, 90)
    shocks = web.shocks(rng, 2500)
    for centre in (0.5, 1.5, 2.5):
        shocks += np.outer(
            _weather(rng, 2500, rng.uniform(0.2, 0.7)), 1.2 * np.exp(-((places - centre) ** 2) * 2)
        )
    return web.case(web.run(shocks))


def passing_fronts(rng) -> Case:
    """One driver reaches the stations up to two steps apart, and a tenth of them lose a long stretch."""
    web = Web.drawn(rng, 55, 45)
    shocks, front = web.shocks(rng, 1800), _weather(rng, 1800, 0.4)
    shocks += np.column_stack([rng.uniform(0.4, 1.1) * np.roll(front, rng.integers(3)) for _ in range(55)])
    values = web.run(shocks)
    for station in rng.choice(55, 5, replace=False):
        values[(start := rng.integers(1400)) : start + 300, station] = np.nan
    return web.case(values)


def slow_ocean(rng) -> Case:
    """A slow driver of two thirds of the variables, with either sign."""
    web = Web.drawn(rng, 75, 60)
    loadings = rng.choice([-1, 0, 1], 75) * rng.uniform(0.3, 0.7, 75)
    return web.case(web.run(web.shocks(rng, 1200) + np.outer(_weather(rng, 1200, 0.96), loadings)))


def market_with_index(rng) -> Case:
    """Heavy-tailed shocks and a hidden market. A recorded rate drives a third of the variables."""
    web, rate = Web.drawn(rng, 60, 40), _weather(rng, 3000, 0.6)
    driven = rng.choice(60, 20, replace=False)
    shocks = rng.standard_t(5, (3000 + BURN_IN, 60)) + np.outer(
        rng.standard_t(4, 3000 + BURN_IN), rng.uniform(0.4, 1, 60)
    )
    shocks[:, driven] += 0.6 * np.roll(rate, 1)[:, None]
    return web.case(np.column_stack([web.run(shocks), rate[BURN_IN:]]), [(60, effect) for effect in driven])


def no_driver(rng) -> Case:
    web = Web.drawn(rng, 120, 150)
    return web.case(web.run(web.shocks(rng, 1500)))


FAMILIES = {
    family.__name__: family
    for family in (regional_weather, passing_fronts, slow_ocean, market_with_index, no_driver)
}
