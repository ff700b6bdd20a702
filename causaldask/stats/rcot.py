"""RCoT, the randomised conditional correlation test of Strobl, Zhang and Visweswaran (2019).

It asks whether waves of x and of y still covary once functions of the conditions are fitted away. As
published it rejects far too often when the conditions explain most of x and y, because a few random
features cannot follow the waves. Two changes keep the level, and leave the null hypothesis as it is:
the waves are taken of y's residual, and splines and products join the random features.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from causaldask.stats.lagged import LaggedSeries

# Odd and even waves of a standardised variable: spread evenly, not drawn, so that no seed is unlucky.
FREQUENCIES = np.array([[0.3], [0.8], [1.4], [1.7], [2.2]], np.float32)
PHASES = np.array([[0], [np.pi / 2], [0], [np.pi / 2], [0]], np.float32)
WEIGHTS = np.array([1, 0.8, 0.55, 0.4, 0.4])  # smooth dependence counts most, as under a Gaussian kernel
WAVES = len(WEIGHTS)
RANDOM_FEATURES = 36
FEWEST_KNOTS = 7
SHARED_KNOTS = 36  # a long series with few conditions shares these among them
MOST_MULTIPLIED = 8  # conditions whose pairwise products are features
FEWEST_SAMPLES = 30
SAMPLES_PER_FEATURE = 4
PILOT_SAMPLES = 3000  # for the first fit, whose error the second removes
NULL_SAMPLES = 8192  # for the statistic's null distribution
BLOCK_STEPS = 2048  # single precision within a block, double across blocks
SHARED_TESTS = 16
RIDGE = 2e-5
RESOLUTION = 1e-6  # the least share of a variance that single precision tells from none


class RCoT:
    def __init__(self, series: LaggedSeries, seed: int) -> None:
        self._series, self._seed = series, seed
        self._values = np.empty((series.variables, series.length), np.float32)
        for variable in range(series.variables):
            self._values[variable] = series.standardised(variable)

    def __call__(self, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strength and p-value for each row of columns (*conditions, x, y); NaN on too few samples."""
        series, groups = self._series, defaultdict(list)
        for index, (*conditions, x, y) in enumerate(tests.tolist()):
            gappy_x = x if series.gaps[x % series.variables] else None
            groups[frozenset(conditions), gappy_x, y].append(index)
        results = np.empty((2, len(tests)))
        for members in groups.values():
            for start in range(0, len(members), SHARED_TESTS):
                batch = members[start : start + SHARED_TESTS]
                first = tests[batch[0]]
                results[:, batch] = self._test(np.sort(first[:-2]), np.r_[first[-1], tests[batch, -2]])
        return results[0], results[1]

    def _test(self, conditions: np.ndarray, tested: np.ndarray) -> np.ndarray:
        """The first tested column against each of the others, all from one fit."""
        columns = np.r_[conditions, tested]
        steps = np.flatnonzero(self._series.complete(columns))
        if len(steps) < max(FEWEST_SAMPLES, SAMPLES_PER_FEATURE * len(conditions)):
            return np.full((2, len(tested) - 1), np.nan)
        random = np.random.default_rng([self._seed, len(conditions)])
        pilot = np.sort(random.choice(steps, min(len(steps), PILOT_SAMPLES), replace=False))
        features = _Features(self._read(columns, pilot), len(conditions), len(steps), random)
        gram, sample, kept = np.zeros((features.rows,) * 2), [], BLOCK_STEPS * NULL_SAMPLES // len(steps) + 1
        for start in range(0, len(steps), BLOCK_STEPS):
            block = features(self._read(columns, steps[start : start + BLOCK_STEPS]))
            gram += block @ block.T
            sample.append(np.ascontiguousarray(block[:, :kept]))
        return _compare(gram / len(steps), features.size, sample, len(steps) - features.size)

    def _read(self, columns: np.ndarray, steps: np.ndarray) -> np.ndarray:
        lags, variables = np.divmod(columns, self._series.variables)
        if steps[-1] - steps[0] >= len(steps):
            return self._values.take((variables * self._series.length - lags)[:, None] + steps)
        starts = steps[0] - lags
        return np.array([self._values[v, t : t + len(steps)] for v, t in zip(variables, starts, strict=True)])


class _Features:
    """Turns rows (*conditions, y, *xs) into `size` functions of the conditions, then the tested waves."""

    def __init__(self, pilot: np.ndarray, conditions: int, samples: int, random: np.random.Generator) -> None:
        self._conditions = conditions
        self._choose(pilot[:conditions], samples, random)
        self.rows = self.size + WAVES * (len(pilot) - conditions)
        block = np.empty((self.size + len(pilot) - conditions, pilot.shape[1]), np.float32)
        self._expand(pilot[:conditions], block[: self.size])
        block[self.size :] = pilot[conditions:]
        weights = _regress((block @ block.T).astype(np.float64), self.size)
        self._fitted = weights.T.astype(np.float32)
        spread = (block[self.size :] - self._fitted @ block[: self.size]).std(axis=1)
        self._spread = np.where(spread**2 > RESOLUTION, spread, 1)[:, None]

    def _choose(self, given: np.ndarray, samples: int, random: np.random.Generator) -> None:
        """As many knots, products and random directions as the samples can bear."""
        count = len(given)
        room = min(samples, PILOT_SAMPLES) // SAMPLES_PER_FEATURE - count
        pairs = np.transpose(np.tril_indices(min(count, MOST_MULTIPLIED)))[: max(room, 0) * 2 // 3]
        wished = max(FEWEST_KNOTS, samples**0.23, min(samples**0.35, SHARED_KNOTS / max(count, 1)))
        knots = min(int(wished) | 1, max(room - len(pairs), 0) // max(count, 1))
        joint = min(RANDOM_FEATURES * min(count, 3) // 3, max(room - len(pairs) - knots * count, 0))
        # Quantiles that would be evenly spaced on a bell curve, so that the tails get their share.
        places = (1 + np.tanh(np.linspace(-2.4, 2.4, knots + 2)[1:-1])) / 2 * given.shape[1]
        self._pairs, self._knots = pairs, np.sort(given)[:, places.astype(int), None]
        self._directions = (random.standard_normal((joint, count)) / max(count, 1) ** 0.5).astype(np.float32)
        self._phases = random.uniform(0, 2 * np.pi, (joint, 1)).astype(np.float32)
        self._ends = np.cumsum([1, count, len(pairs), knots * count, joint])
        self.size = int(self._ends[-1])

    def _expand(self, given: np.ndarray, block: np.ndarray) -> None:
        constant, linear, products, splines, joint = np.split(block, self._ends[:-1])
        constant[:], linear[:] = 1, given
        np.multiply(given[self._pairs[:, 0]], given[self._pairs[:, 1]], out=products)
        np.subtract(given[:, None], self._knots, out=splines.reshape(*self._knots.shape[:2], given.shape[1]))
        np.abs(splines, out=splines)
        np.matmul(self._directions, given, out=joint)
        joint += self._phases
        np.sin(joint, out=joint)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        block = np.empty((self.rows, values.shape[1]), np.float32)
        self._expand(values[: self._conditions], block[: self.size])
        tested = values[self._conditions :]
        residuals = (tested - self._fitted @ block[: self.size]) / self._spread
        waves = block[self.size :].reshape(len(tested), WAVES, -1)
        # x keeps its own values in all but the slowest wave: y may answer to x itself, not to its residual.
        waves[1:, 1:], waves[:, 0], waves[0] = tested[1:, None], residuals, residuals[0]
        waves *= FREQUENCIES
        waves += PHASES
        np.sin(waves, out=waves)
        return block


def _regress(gram: np.ndarray, size: int) -> np.ndarray:
    """Ridge weights of the first `size` rows for each of the others."""
    given = gram[:size, :size]
    return np.linalg.solve(given + np.diag(RIDGE * (given.diagonal() + RIDGE)), gram[:size, size:])


def _compare(gram: np.ndarray, size: int, sample: list[np.ndarray], freedom: int) -> np.ndarray:
    """Strength and p-value of y's waves against each x's, after regression on the first `size` rows."""
    weights = _regress(gram, size)
    covariance = gram[size:, size:] - gram[size:, :size] @ weights
    free = (
        covariance.diagonal()[::WAVES] > RESOLUTION * FREQUENCIES[0] ** 2
    )  # not determined by the conditions
    scale = np.resize(WEIGHTS, len(covariance)) / np.sqrt(np.maximum(covariance.diagonal(), 0) + 1e-3)
    covariance *= scale * scale[:, None]
    to_residuals = (np.hstack([-weights.T, np.eye(len(scale))]) * scale[:, None]).astype(np.float32)
    residuals = np.hstack([to_residuals @ block for block in sample])
    y, results = slice(WAVES), []
    for start in range(WAVES, len(scale), WAVES):
        x = slice(start, start + WAVES)
        products = (residuals[x, None] * residuals[None, y]).reshape(WAVES**2, -1)
        null = (products @ products.T).astype(np.float64) / products.shape[1]
        shared = np.sum(covariance[x, y] ** 2)
        most = np.linalg.norm(covariance[x, x]) * np.linalg.norm(covariance[y, y])
        strength = np.copysign(min(np.sqrt(shared / max(most, RESOLUTION)), 1), covariance[start, 0])
        results.append((strength, _weighted_chi2_tail(freedom * shared, null)))
    return np.where(free[0] & free[1:], np.transpose(results), [[0], [1]])


def _weighted_chi2_tail(statistic: float, covariance: np.ndarray) -> float:
    """P(|N(0, covariance)|^2 > statistic), by the three-moment match of Hall, Buckley and Eagleson."""
    from scipy.special import chdtrc

    square = covariance @ covariance
    first, second, third = np.trace(covariance), np.trace(square), np.sum(square * covariance)
    if third <= 0:
        return 1.0
    freedom = second**3 / third**2
    return float(chdtrc(freedom, max(freedom + (statistic - first) * second / third, 0)))
