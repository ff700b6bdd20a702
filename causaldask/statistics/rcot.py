"""RCoT, the randomised conditional correlation test of Strobl, Zhang and Visweswaran (2019)."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from causaldask.statistics.lagged import LaggedSeries

# Five odd and even waves of a standardised variable. Spread evenly, not drawn, so no seed is unlucky.
FREQUENCIES = np.array([0.4, 0.8, 1.2, 1.7, 2.1], np.float32)[:, None]
PHASES = np.array([0, 1, 0, 1, 0], np.float32)[:, None] * np.float32(np.pi / 2)
WAVES = len(FREQUENCIES)
FEWEST_SAMPLES = 30
SAMPLES_PER_FEATURE = 5
NULL_SAMPLES = 8192  # enough to estimate the statistic's null distribution
BLOCK_STEPS = 2048  # single precision within a block, double across blocks
SHARED_TESTS = 16
RIDGE = 1e-6


class RCoT:
    """Tests whether waves of x and of y still covary once functions of the conditions are fitted away.

    Those functions are each condition itself, its own waves, and `features` random Fourier features
    of all the conditions together.
    """

    def __init__(self, series: LaggedSeries, seed: int, features: int = 50) -> None:
        self._series, self._seed, self._features = series, seed, features
        self._values = np.empty((series.variables, series.length), np.float32)
        for variable in range(series.variables):
            self._values[variable] = series.standardised(variable)

    def __call__(self, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Strength and p-value for each row of columns (*conditions, x, y); NaN on too few samples."""
        series, groups = self._series, defaultdict(list)
        for index, (*conditions, x, y) in enumerate(tests.tolist()):
            gappy = frozenset(column for column in (x, y) if series.gaps[column % series.variables])
            groups[frozenset(conditions), gappy].append(index)
        results = np.empty((2, len(tests)))
        for members in groups.values():
            for start in range(0, len(members), SHARED_TESTS):
                batch = members[start : start + SHARED_TESTS]
                results[:, batch] = self._given(tests[batch[0], :-2], tests[batch, -2:])
        return results[0], results[1]

    def _given(self, conditions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Tests that share their conditions and samples share one fit."""
        tested = np.unique(pairs)
        steps = np.flatnonzero(self._series.complete(np.r_[conditions, tested]))
        if len(steps) < max(FEWEST_SAMPLES, SAMPLES_PER_FEATURE * len(conditions)):
            return np.full((2, len(pairs)), np.nan)
        basis = _Basis(len(conditions), len(steps), self._features, self._seed)
        columns = np.r_[np.sort(conditions), tested]
        gram, sample, stride = 0.0, [], -(-len(steps) // NULL_SAMPLES)
        for start in range(0, len(steps), BLOCK_STEPS):
            block = basis.expand(self._read(columns, steps[start : start + BLOCK_STEPS]))
            gram = gram + (block @ block.T).astype(np.float64)
            sample.append(block if stride == 1 else block[:, ::stride].copy())
        fit = _Fit(np.asarray(gram) / len(steps), basis.size, sample, len(steps))
        return np.array([fit.test(x, y) for x, y in np.searchsorted(tested, pairs)]).T

    def _read(self, columns: np.ndarray, steps: np.ndarray) -> np.ndarray:
        lags, variables = np.divmod(columns, self._series.variables)
        if steps[-1] - steps[0] >= len(steps):
            return self._values[variables[:, None], steps - lags[:, None]]
        starts = steps[0] - lags
        return np.array([self._values[v, t : t + len(steps)] for v, t in zip(variables, starts, strict=True)])


class _Basis:
    """Rows: a constant and the functions of the conditions (`size` in all), then the tested waves."""

    def __init__(self, conditions: int, samples: int, features: int, seed: int) -> None:
        room = samples // SAMPLES_PER_FEATURE - conditions
        self._conditions = conditions
        self._waves = min(WAVES, room // max(conditions, 1))
        joint = min(features * min(conditions, 4) // 4, room - self._waves * conditions)
        random = np.random.default_rng([seed, conditions])
        directions = random.standard_normal((joint, conditions)) / np.sqrt(max(conditions, 1))
        self._directions = directions.astype(np.float32)
        self._phases = random.uniform(0, 2 * np.pi, (joint, 1)).astype(np.float32)
        self.size = 1 + conditions * (1 + self._waves) + joint

    def expand(self, values: np.ndarray) -> np.ndarray:
        given, tested, steps = values[: self._conditions], values[self._conditions :], values.shape[1]
        block = np.empty((self.size + WAVES * len(tested), steps), np.float32)
        own = 1 + len(given)
        joint = own + len(given) * self._waves
        block[0], block[1:own] = 1, given
        np.matmul(self._directions, given, out=block[joint : self.size])
        block[joint : self.size] += self._phases
        for source, rows, waves in (
            (given, block[own:joint], self._waves),
            (tested, block[self.size :], WAVES),
        ):
            angles = rows.reshape(len(source), waves, steps)
            np.multiply(source[:, None], FREQUENCIES[:waves], out=angles)
            angles += PHASES[:waves]
        np.sin(block[own:], out=block[own:])
        return block


class _Fit:
    """What is left of the tested waves after ridge regression on the first `size` features."""

    def __init__(self, gram: np.ndarray, size: int, sample: list[np.ndarray], count: int) -> None:
        given, cross = gram[:size, :size], gram[:size, size:]
        spectrum, axes = np.linalg.eigh(given)
        inverse = np.where(spectrum > RIDGE * spectrum[-1] / 10, 1 / np.maximum(spectrum, RIDGE / 10), 0)
        weights = (axes * inverse) @ (axes.T @ cross)
        self._covariance = gram[size:, size:] - cross.T @ weights
        fitted = weights.T.astype(np.float32)
        self._residuals = np.hstack([block[size:] - fitted @ block[:size] for block in sample])
        self._freedom = count - np.count_nonzero(inverse)
        self._count = count

    def test(self, x: int, y: int) -> tuple[float, float]:
        a, b = slice(x * WAVES, (x + 1) * WAVES), slice(y * WAVES, (y + 1) * WAVES)
        cross, own = self._covariance[a, b], (self._covariance[a, a], self._covariance[b, b])
        if min(np.trace(own[0]), np.trace(own[1])) < 100 * RIDGE:  # the conditions determine x or y
            return 0.0, 1.0
        products = (self._residuals[a, None] * self._residuals[None, b]).reshape(WAVES**2, -1)
        null = (products @ products.T).astype(np.float64) / products.shape[1]
        size = float(np.sum(cross**2))
        strength = min(np.sqrt(size / (np.linalg.norm(own[0]) * np.linalg.norm(own[1]))), 1.0)
        return float(np.copysign(strength, cross[0, 0])), _weighted_chi2_tail(self._freedom * size, null)


def _weighted_chi2_tail(statistic: float, covariance: np.ndarray) -> float:
    """P(|N(0, covariance)|^2 > statistic), by the three-moment match of Hall, Buckley and Eagleson."""
    from scipy.special import chdtrc

    square = covariance @ covariance
    first, second, third = np.trace(covariance), np.trace(square), np.sum(square * covariance)
    if third <= 0:
        return 1.0
    freedom = second**3 / third**2
    return float(chdtrc(freedom, max(freedom + (statistic - first) * second / third, 0)))
