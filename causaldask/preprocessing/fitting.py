"""Fit a cycle or a trend to each column, where a test that allows for autocorrelation finds one.

Long columns are first averaged down to a few thousand rows, so the cost is one pass over the values.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

MOST_HARMONICS = 12
MOST_DEGREE = 8
_CYCLE_LEVEL = 1e-3  # the chance that noise passes for the first harmonic; later ones get less
_FOLD_ROWS = 2048
_TREND_BLOCKS = 128


def harmonics(rows: np.ndarray, period: float, count: int) -> np.ndarray:
    """Columns of cos, sin, cos, sin... at 1, 2, ... cycles per period."""
    turn = np.exp(2j * np.pi * (rows / period % 1))
    return np.cumprod(np.broadcast_to(turn[:, None], (len(rows), count)), axis=1).copy().view(float)


def powers(rows: np.ndarray, length: int, degree: int) -> np.ndarray:
    """Powers of time, which runs from -1 to 1 over `length` rows and is held beyond them."""
    basis = np.ones((degree + 1, len(rows)))
    time = np.clip(rows * (2 / max(length - 1, 1)) - 1, -1, 1)
    for power in range(degree):
        np.multiply(basis[power], time, out=basis[power + 1])
    return basis.T


class _Regression:
    """Least squares on the rows that each column has. Terms are made orthonormal in their order."""

    def __init__(self, basis: np.ndarray, present: np.ndarray, gram: np.ndarray | None = None) -> None:
        terms = basis.shape[1]
        self.basis, self.gappy = basis, np.flatnonzero(~present.all(0))
        grams = (basis.T @ basis if gram is None else gram)[None]
        if len(self.gappy):
            products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
            grams = np.concatenate([grams, (present[:, self.gappy].T @ products).reshape(-1, terms, terms)])
        factors = np.linalg.cholesky(grams + 1e-11 * len(basis) * np.eye(terms))
        self.whiteners = np.tril(np.linalg.inv(factors))

    def _apply(self, matrices: np.ndarray, columns: np.ndarray) -> np.ndarray:
        result = matrices[0] @ columns
        if len(self.gappy):
            result[:, self.gappy] = np.einsum("vij,jv->iv", matrices[1:], columns[:, self.gappy])
        return result

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The square of each is the sum of squares that its term explains. Gaps in `values` are zero."""
        return self._apply(self.whiteners, self.basis.T @ values)

    def coefficients(self, scores: np.ndarray) -> np.ndarray:
        return self._apply(self.whiteners.transpose(0, 2, 1), scores)


def _means(groups: np.ndarray, gappy: bool) -> np.ndarray:
    """Means along the last axis but one, without NaN."""
    size = groups.shape[-2]
    if size == 1:
        return groups[..., 0, :]
    if not gappy:
        return np.ones(size) @ groups / size
    present = ~np.isnan(groups)
    counts = np.ones(size) @ present
    return np.ones(size) @ np.where(present, groups, 0) / np.where(counts, counts, np.nan)


def block_means(values: np.ndarray, size: int, gappy: bool) -> np.ndarray:
    blocks = len(values) // size
    return _means(values[: blocks * size].reshape(blocks, size, values.shape[1]), gappy)


def _middles(length: int, size: int) -> np.ndarray:
    """The row at the middle of each whole block."""
    return np.arange(length // size) * size + (size - 1) / 2


def _centred(values: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copy of some columns less their means, with zeros in the gaps; where they have values; the means.

    Without gaps, one column says where all have values.
    """
    chosen = values if len(columns) == values.shape[1] else values.take(columns, axis=1)
    means = np.ones(len(chosen)) @ chosen / max(len(chosen), 1)
    if not np.isnan(means).any():
        return chosen - means, np.ones((len(chosen), 1), bool), means
    present = ~np.isnan(chosen)
    chosen = np.where(present, chosen, 0)
    means = chosen.sum(0) / np.maximum(present.sum(0), 1)
    return (chosen - means) * present, present, means


def _fold(values: np.ndarray, period: float, gappy: bool) -> tuple[np.ndarray, float]:
    """The mean of long pieces of whole cycles, and their mean drift in rows.

    It has the same cycle as the values, and noise with the same spectrum.
    """
    fewest = int(max(_FOLD_ROWS / period, 4))
    lengths = np.arange(fewest, 2 * fewest) * period
    length = lengths[np.argmin(np.abs(lengths - np.rint(lengths)).round(6))]
    size = round(length)
    pieces = len(values) // size
    if pieces < 8 or abs(size - length) * pieces > period / 100:
        return values, 0.0
    folded = _means(values[: pieces * size].reshape(pieces, -1), gappy)
    return folded.reshape(size, -1), (size - length) * (pieces - 1) / 2


@lru_cache(maxsize=4)  # the stretches of a long series are alike
def _cycle_basis(
    length: int, size: int, period: float, drift: float, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """A polynomial, so that a trend leaks into no harmonic, then the harmonics; and their cross-products."""
    rows, degree = _middles(length, size), int(np.clip(length / period / 3, 1, 6))
    basis = np.hstack([powers(rows, length, degree), harmonics(rows + drift, period, count)])
    return basis, basis.T @ basis


def fit_cycle(values: np.ndarray, period: float, varies: np.ndarray, gappy: bool) -> np.ndarray:
    """Coefficients of `harmonics`, up to the last one that stands out from each column's noise."""
    if period < 2 or len(values) < max(1.9 * period, 16) or not varies.any():
        return np.zeros((0, values.shape[1]))
    folded, drift = _fold(values, period, gappy)
    size = max(int(period / 120), 1)
    means = block_means(folded, size, gappy)
    columns = np.flatnonzero(varies)
    data, present, _ = _centred(means, columns)
    cycles, count = len(folded) / period, min(int(period / 2), MOST_HARMONICS)
    basis, gram = _cycle_basis(len(folded), size, period, drift, count)
    regression, slow = _Regression(basis, present, gram), len(gram) - 2 * count
    scores = regression.scores(data)
    data -= regression.basis @ regression.coefficients(scores)
    data[:, regression.gappy] *= present[:, regression.gappy]

    order = np.arange(1, count + 1)[:, None]
    spare = np.maximum(present.sum(0) - len(scores), 1)
    noise = _spectrum(data, 2 * np.pi * order * size / period) / spare
    power = (scores[slow:] ** 2).reshape(count, 2, -1).sum(1)
    # Over a few cycles the harmonics take much of the slow noise with them, and little is left to judge by.
    freedom = np.minimum(spare / 2, 6 * cycles)
    stands_out = power > noise * freedom * ((_CYCLE_LEVEL / order**2) ** (-2 / freedom) - 1)
    needed = (stands_out * order).max(0) * (spare > 4)
    # Harmonics too weak to pass one by one still add up, so a cycle keeps all that are likely.
    needed = np.where(needed > 0, np.maximum(needed, ((power > 9 * noise) * order).max(0)), 0)
    scores[slow:] *= np.repeat(order <= needed, 2, axis=0)
    damping = np.repeat(np.sinc(order * size / period) / np.sinc(order / period), 2, axis=0)
    coefficients = np.zeros((2 * count, values.shape[1]))
    coefficients[:, columns] = regression.coefficients(scores)[slow:] / damping
    return coefficients[: 2 * needed.max()]


def _spectrum(residuals: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Each column's sum of squares, times the shape of its AR(2) spectrum at the frequencies."""
    total, *lagged = (_products(residuals[lag:], residuals[: len(residuals) - lag]) for lag in range(3))
    one, two = (products / np.maximum(total, 1e-300) for products in lagged)
    second = (two - one**2) / (1 - one**2)
    turn = np.exp(-1j * frequencies)
    response = np.abs(1 - one * (1 - second) * turn - second * turn**2) ** 2
    return total * (1 - one**2) * (1 - second**2) / response


def _products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)


def fit_trend(values: np.ndarray, varies: np.ndarray, gappy: bool, jointly: bool = False) -> np.ndarray:
    """Coefficients of `powers`. A column without a trend gets only its mean.

    With `jointly`, every column gets the highest degree that any needs. To take a slow swing out of a
    cause and leave it in the effect would break the link between them.
    """
    size = max(-(-len(values) // _TREND_BLOCKS), 1)
    means = block_means(values, size, gappy)
    columns = np.flatnonzero(varies)
    data, present, level = _centred(means, columns)
    most = min(len(means) // 10, MOST_DEGREE)
    coefficients = np.zeros((most + 1, values.shape[1]))
    coefficients[0, columns] = level
    if most < 1 or not len(columns):
        return coefficients[:1]
    basis = powers(_middles(len(values), size), len(values), most)
    # Each variable, and each stretch of a long series, is one more chance for noise to pass.
    chances = max(len(columns), 1) * max(size / 8, 1) if jointly else 1
    degree = _trend_degree(data, present, basis, 2 * np.log(chances))
    if jointly:
        degree = np.minimum(degree.max(), present.sum(0) // 10).clip(degree)
    regression = _Regression(basis, present)
    kept = (np.arange(most + 1)[:, None] <= degree) & (degree > 0)
    coefficients[:, columns] += regression.coefficients(regression.scores(data) * kept)
    return coefficients[: degree.max() + 1]


def _trend_degree(data: np.ndarray, present: np.ndarray, basis: np.ndarray, margin: float) -> np.ndarray:
    """Regress each value on the one before, and ask how much a polynomial in time adds."""
    pairs = present[1:] & present[:-1]
    now, before = (rows if pairs.all() else rows * pairs for rows in (data[1:], data[:-1]))
    count, now_square = pairs.sum(0), _products(now, now)
    regression = _Regression(basis[1:], pairs)
    a, b = regression.scores(now), regression.scores(before)
    tiny = 1e-12 * now_square + 1e-300
    up_to = np.tri(len(a))
    yy = np.maximum(now_square - up_to @ a**2, tiny)
    xx = np.maximum(_products(before, before) - up_to @ b**2, tiny)
    xy = _products(now, before) - up_to @ (a * b)
    unexplained = np.maximum(yy - xy / xx * xy, tiny)
    degrees = np.arange(len(a))[:, None]
    gain = (count - degrees - 2) * np.log(unexplained[0] / unexplained)
    # A random walk gains far more by chance than noise does, so the bar rises with persistence.
    # It stays low for a line or a parabola: a few decades of warming look much like a walk.
    persistence = np.clip(1.3 - count * (1 - xy[0] / xx[0]) / 30, 0, 1)
    bar = 6.5 + margin + 2.7 * degrees + 2.5 * persistence * np.maximum(degrees - 2, 0)
    changes = now - before
    travel, travel_square = changes.sum(0), _products(changes, changes)
    # Steps that follow each other, as in any smooth random swing, are fewer witnesses than they seem.
    changes -= travel / np.maximum(count, 1)
    changes[:, regression.gappy] *= pairs[:, regression.gappy]
    momentum = np.clip(_products(changes[1:], changes[:-1]) / (_products(changes, changes) + tiny), 0, 0.7)
    repeats = (1 + momentum) / (1 - momentum)
    drifts = travel**2 > 14 * repeats * travel_square
    found = ((gain > bar * repeats).any(0) | drifts) & (count >= 9)
    allowed = np.where(degrees <= (count + 1) // 10, gain - 3 * degrees, -np.inf)
    return np.where(found, np.maximum(allowed.argmax(0), 1), 0)
