"""Families written after the default method was tuned, and without running it on them.

One that is used in tuning moves out of this file.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from benchmarks.systems.case import BURN_IN, Case, as_case, dated


class Web(NamedTuple):
    """Links, as one array for each of their properties; and the two roots of each variable's memory."""

    cause: np.ndarray
    effect: np.ndarray
    lag: np.ndarray
    weight: np.ndarray
    roots: np.ndarray

    @classmethod
    def drawn(cls, rng, size: int, count: int, weights=(0.2, 0.45), lags=(1, 3)) -> "Web":
        """Loops are allowed while their gain keeps the system stable at any delays."""
        while True:
            cause, effect = rng.permutation(np.argwhere(~np.eye(size, dtype=bool)))[:count].T
            weight = rng.choice([-1, 1], count) * rng.uniform(*weights, count)
            roots, gain = rng.uniform([[0.1], [0]], [[0.65], [0.2]], (2, size)), np.zeros((size, size))
            gain[cause, effect] = np.abs(weight) / (1 - roots).prod(axis=0)[effect]
            if np.abs(np.linalg.eigvals(gain)).max() < 0.85:
                return cls(cause, effect, rng.integers(lags[0], lags[1] + 1, count), weight, roots)

    def shocks(self, rng, rows: int) -> np.ndarray:
        return rng.standard_normal((rows + BURN_IN, self.roots.shape[1]))

    def run(self, shocks: np.ndarray, act: Callable = lambda causes, time: causes) -> np.ndarray:
        """`act` turns the delayed causes, one for each link, into what their weights multiply."""
        values, first, second = shocks.copy(), self.roots.sum(axis=0), -self.roots.prod(axis=0)
        for now in range(max(self.lag.max(), 2), len(values)):
            pushes = self.weight * act(values[now - self.lag, self.cause], now - BURN_IN)
            values[now] += first * values[now - 1] + second * values[now - 2]
            values[now] += np.bincount(self.effect, pushes, len(first))
        return values[BURN_IN:]

    def case(self, values: np.ndarray, more=(), max_lag: int | None = 3) -> Case:
        return as_case(values, [*zip(self.cause, self.effect, strict=True), *more], max_lag)


def _earlier(values: np.ndarray, steps: int) -> np.ndarray:
    return np.pad(values, (steps, 0))[: len(values)] / values.std()


def _remembered(drive: np.ndarray, memory: float = 0.35) -> np.ndarray:
    return lfilter([1], [1, -memory], drive)


def sharp_curves(rng) -> Case:
    """Each link is a switch, a narrow notch or a sawtooth."""
    web, kinds, places = Web.drawn(rng, 7, 9, (0.35, 0.6)), np.arange(9) % 3, rng.uniform(-1, 1, 9)

    def act(x, _):
        return np.choose(kinds, [np.sign(x - places), 3.0 * (np.abs(x - places) < 0.2), 2 * (x % 1.1) - 1.1])

    return web.case(web.run(web.shocks(rng, 3200), act))


def three_way(rng) -> Case:
    """Three more variables each answer to three causes: their median, product, or one gated by two."""
    web = Web.drawn(rng, 6, 4)
    base, columns, links = web.run(web.shocks(rng, 4500)), [], []
    rules = (
        lambda x: 0.6 * np.median(x, axis=0),
        lambda x: 1.5 * np.tanh(x).prod(axis=0),
        lambda x: x[0] * (x[1] > 0) * (x[2] < 0),
    )
    for effect, rule in enumerate(rules, 6):
        causes = rng.choice(6, 3, replace=False)
        drive = rule(np.array([_earlier(base[:, cause], rng.integers(1, 3)) for cause in causes]))
        columns.append(_remembered(drive + rng.standard_normal(len(base))))
        links += [(cause, effect) for cause in causes]
    return web.case(np.column_stack([base, *columns]), links)


def several_drivers(rng) -> Case:
    """A white, an oscillating and a slow driver are not recorded. Each reaches four to six variables."""
    web = Web.drawn(rng, 14, 11)
    shocks = web.shocks(rng, 2400)
    for memory in ([1], [1, -1.3, 0.7], [1, -0.96]):
        driver = lfilter([1], memory, rng.standard_normal(len(shocks)))
        for variable in rng.choice(14, rng.integers(4, 7), replace=False):
            shocks[:, variable] += (
                rng.choice([-1, 1]) * rng.uniform(0.5, 1) * _earlier(driver, rng.integers(3))
            )
    return web.case(web.run(shocks))


def poor_sensors(rng) -> Case:
    """Readings have uniform errors of unequal size, and are rounded to a third of their spread."""
    web = Web.drawn(rng, 7, 8, (0.3, 0.6))
    values = web.run(web.shocks(rng, 5500))
    readings = values / values.std(axis=0) + rng.uniform(0, 1.3, 7) * rng.uniform(-1, 1, values.shape)
    return web.case(np.round(3 * readings))


def mixed_averaging(rng) -> Case:
    """Four variables are means over four steps of a faster system, and three are its last value."""
    web = Web.drawn(rng, 7, 7, (0.3, 0.5), lags=(2, 6))
    blocks = web.run(web.shocks(rng, 4 * 1300)).reshape(-1, 4, 7)
    return web.case(np.where(np.arange(7) < 4, blocks.mean(axis=1), blocks[:, -1]))


def shift_work(rng) -> Case:
    """Hourly values with a level for each of three shifts, and another while the plant rests on Sundays."""
    web = Web.drawn(rng, 9, 8)
    case = dated(web.case(web.run(web.shocks(rng, 24 * 7 * 22))), "h")
    times = case.frame.index
    shift = np.where(times.day_of_week == 6, 3, (times.hour + 2) // 8 % 3)
    return case._replace(frame=case.frame + rng.normal(0, 2, (4, 9))[shift])


def by_hour(rng) -> Case:
    """Hourly values. Half of the links rest at night, and the others reverse, as a sea breeze does."""
    web, night = Web.drawn(rng, 6, 6, (0.25, 0.45)), -(np.arange(6) % 2)
    values = web.run(web.shocks(rng, 3600), lambda x, hour: x if 7 <= hour % 24 < 19 else night * x)
    return dated(web.case(values), "h")


def by_era(rng) -> Case:
    """At a time of its own, each link begins, ends or reverses."""
    web, turns = Web.drawn(rng, 7, 7, (0.25, 0.45)), rng.integers(600, 1300, 7)
    before, after = np.array([(0, 1), (1, 0), (1, -1)])[np.arange(7) % 3].T
    return web.case(web.run(web.shocks(rng, 1900), lambda x, time: x * np.where(time < turns, before, after)))


def travel_times(rng) -> Case:
    """Daily values with delays of 12 to 140 days. Two more variables drain a cause over several weeks."""
    web, days = Web.drawn(rng, 5, 4, lags=(12, 140)), np.arange(150)
    base, causes, columns = web.run(web.shocks(rng, 7000)), rng.choice(5, 2, replace=False), []
    for cause in causes:
        kernel = days**2 * np.exp(-days / rng.uniform(4, 12))
        flow = lfilter(kernel, [1], base[:, cause])
        columns.append(_remembered(0.3 * flow / flow.std() + rng.standard_normal(len(base))))
    return dated(web.case(np.column_stack([base, *columns]), zip(causes, (5, 6), strict=True), None), "D")


def volatility(rng) -> Case:
    """The spread of three more variables follows a cause's size, its sign, or how far it falls."""
    web = Web.drawn(rng, 5, 4)
    base, causes = web.run(web.shocks(rng, 3800)), rng.choice(5, 3, replace=False)
    spreads = (
        lambda x: np.sqrt(0.6 + 0.4 * x**2),
        lambda x: 1 + 0.5 * (x > 0),
        lambda x: 1 - 0.7 * x.clip(max=0),
    )
    columns = [
        _remembered(spread(_earlier(base[:, cause], rng.integers(1, 4))) * rng.standard_t(8, len(base)))
        for cause, spread in zip(causes, spreads, strict=True)
    ]
    return web.case(np.column_stack([base, *columns]), zip(causes, (5, 6, 7), strict=True))


def outages(rng) -> Case:
    """Stations join over the first half of the record, and each is then down for weeks at a time."""
    web = Web.drawn(rng, 11, 13)
    values = web.run(web.shocks(rng, 4200))
    for station in values.T:
        station[: rng.integers(2100)] = np.nan
        for start in rng.integers(len(station), size=25):
            station[start : start + rng.geometric(1 / 30)] = np.nan
    return web.case(values)


def short_members(rng) -> Case:
    """Ninety runs of 22 steps each, cut far apart from one long run."""
    web = Web.drawn(rng, 9, 10)
    runs = web.run(web.shocks(rng, 90 * 66)).reshape(90, 66, 9)[:, :22]
    return web.case(runs.reshape(-1, 9))._replace(members=90)


def same_step(rng) -> Case:
    """Four more variables answer within the step, two of them with saturation. All noise is skewed."""
    web = Web.drawn(rng, 5, 5)
    columns, links = list(web.run((rng.gamma(4, size=(1400 + BURN_IN, 5)) - 4) / 2).T), []
    for effect in range(5, 9):
        cause = rng.integers(effect)
        push = columns[cause] / columns[cause].std()
        drive = rng.choice([-1, 1]) * (0.5 * push if effect % 2 else 0.7 * np.tanh(2 * push))
        columns.append(_remembered(drive + (rng.gamma(4, size=1400) - 4) / 2))
        links.append((cause, effect))
    return web.case(np.column_stack(columns), links)


FAMILIES = {
    family.__name__: family
    for family in (
        sharp_curves, three_way, several_drivers, poor_sensors, mixed_averaging, shift_work, by_hour,
        by_era, travel_times, volatility, outages, short_members, same_step,
    )
}  # fmt: skip
