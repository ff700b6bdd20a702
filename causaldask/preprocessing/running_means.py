"""Undo the smoothing of a series that was published as a running mean, as the Oceanic Nino Index is.

A centred mean holds later values, so it seems to lead its own causes. It also leaves a mark that natural
dynamics do not: a mean over w steps has no power at the frequencies k / w.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from causaldask.preprocessing.periods import distance
from causaldask.preprocessing.rows import Rows
from causaldask.wording import listed

_FEWEST_ROWS, _MOST_ROWS = 100, 4096  # that are looked at
_WIDEST = 61
# Distances from a zero, as shares of the spacing of the zeros. The notch has a thirtieth of the shoulder's
# power, where a smooth valley has about the same.
_NOTCH, _SHOULDER = 0.06, (0.12, 0.3)
_SHALLOWEST = np.log(0.42)  # rounding fills a notch in part; the valleys of an autoregression reach 0.5
_FALSE_MEAN = 1e-4


@dataclass(frozen=True)
class RunningMeans:
    """By variable: the `width` (1 for none), and the AR(1) `slope` and relative `noise` that fit it."""

    width: np.ndarray
    slope: np.ndarray
    noise: np.ndarray

    @classmethod
    def none(cls, variables: int) -> RunningMeans:
        return cls(np.ones(variables, np.int64), np.zeros(variables), np.zeros(variables))

    @classmethod
    def fit(cls, anomalies: np.ndarray, removed: np.ndarray) -> RunningMeans:
        """From one stretch. The frequencies in `removed` have lost their power to the baseline."""
        fitted = cls.none(anomalies.shape[1])
        powers = {v: power for v, x in enumerate(anomalies.T) if (power := _power_of_steps(x)) is not None}
        for size in {len(power) for power in powers.values()}:
            variables = [v for v, power in powers.items() if len(power) == size]
            contrasts = _contrasts(2 * size - 2, removed)
            fitted.width[variables] = _widths(np.log([powers[v] for v in variables]), contrasts, len(powers))
        for v in np.flatnonzero(fitted.width > 1).tolist():
            fitted.slope[v], fitted.noise[v] = _whittle(powers[v], int(fitted.width[v]))
        return fitted

    def undo(self, anomalies: np.ndarray, rows: Rows) -> None:
        """In place. Gaps stay gaps."""
        for variable in np.flatnonzero(self.width > 1).tolist():
            for _, column in rows.stretches(anomalies[:, variable]):
                column[:] = _deconvolved(
                    column, int(self.width[variable]), self.slope[variable], self.noise[variable]
                )

    def describe(self, names: Sequence[str]) -> list[str]:
        return [
            f"undid a running mean over {width} steps, taken to be centred, in "
            + listed(names[v] for v in np.flatnonzero(self.width == width).tolist())
            for width in np.unique(self.width[self.width > 1])
        ]


def _power_of_steps(column: np.ndarray) -> np.ndarray | None:
    """The periodogram of the differences, with short gaps bridged. None if there are too few values."""
    column = np.ascontiguousarray(column)
    known = np.flatnonzero(~np.isnan(column))[: _MOST_ROWS + 1]
    if len(known) < _FEWEST_ROWS or (known[-1] - known[0]) * 0.8 > len(known):
        return None
    span, values = np.arange(known[0], known[-1] + 1), column[known]
    steps = np.diff(values if len(span) == len(known) else np.interp(span, known, values))
    # Lengths are rounded to four binary digits, so that many variables share their contrasts.
    grain = 1 << len(steps).bit_length() - 4
    steps = steps[: len(steps) // grain * grain]
    power = np.abs(np.fft.rfft(steps * _taper(len(steps)))) ** 2
    return power + 1e-14 * power.mean() if power.any() else None


@cache
def _taper(length: int) -> np.ndarray:
    return np.minimum(5 * np.hanning(length), 1)


def _widths(logs: np.ndarray, contrasts: tuple[np.ndarray, np.ndarray], variables: int) -> np.ndarray:
    """For each row of log powers, the widest mean all of whose zeros are notches below both shoulders."""
    weights, errors = contrasts
    depths = logs @ weights.mT
    bar = np.minimum(-errors * np.sqrt(2 * np.log(variables / _FALSE_MEAN)), _SHALLOWEST)
    passed = (depths[:2].mean(0) < bar) & (depths[:2].max(0) < -errors) & (depths[2] <= 0)
    return (passed * np.arange(len(errors))).max(1, initial=1)


def _contrasts(rows: int, removed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (3, width, frequency) for the notches' mean less the shoulders', and a standard error by width.

    The first two are for the zeros that no narrower mean has, against each side. The third is for the rest.
    """
    frequencies = np.fft.rfftfreq(rows)
    intact = distance(frequencies, removed) * rows > 1.5
    weights, errors = np.zeros((3, _WIDEST + 1, len(frequencies))), np.full(_WIDEST + 1, np.inf)
    for width in range(3, min(_WIDEST, rows // 20) + 1):
        zero = np.rint(frequencies * width).astype(int)
        away, own = frequencies * width - zero, np.gcd(zero, width) == 1
        notch = intact & (np.abs(away) <= _NOTCH) & (zero > 0)
        shoulder = intact & (_SHOULDER[0] < np.abs(away)) & (np.abs(away) < _SHOULDER[1]) & (zero > 0)
        bands = np.array(
            [[notch & own] * 2 + [notch & ~own], shoulder & [own & (away > 0), own & (away < 0), ~own]]
        )
        counts = bands.sum(-1, keepdims=True)
        if counts[:, :2].min() >= 3:
            weights[:, width] = np.subtract(*bands / np.maximum(counts, 1)) * counts.all(0)
            # The other notches must be at least a third as deep.
            weights[2, width] -= weights[:2, width].mean(0) / 3 * counts[:, 2].all()
            errors[width] = 1.4 * np.linalg.norm(weights[:2, width].mean(0))  # untapered, it is 1.28
    return weights, errors


def _whittle(power: np.ndarray, width: int) -> tuple[float, float]:
    """The likeliest AR(1) series, and noise added after smoothing, for a periodogram of differences."""
    power, frequencies = power[1:], np.linspace(0, 0.5, len(power))[1:]
    slopes, noises = np.array([0, 0.3, 0.6, 0.8, 0.9, 0.97]), 10 ** np.arange(-7, -0.5, 0.5)
    turn, response = np.exp(2j * np.pi * frequencies), np.sinc(width * frequencies) / np.sinc(frequencies)
    smoothed = response**2 / np.abs(1 - slopes[:, None] * turn) ** 2
    spectra = (smoothed[:, None] + noises[:, None]) * np.abs(1 - turn) ** 2
    cost = np.log((power / spectra).mean(-1)) + np.log(spectra).mean(-1)
    slope, noise = np.unravel_index(cost.argmin(), cost.shape)
    return float(slopes[slope]), float(noises[noise])


def _deconvolved(means: np.ndarray, width: int, slope: float, noise: float) -> np.ndarray:
    """The likeliest AR(1) series whose centred means are those that are known: one banded solve."""
    from scipy.linalg import solveh_banded

    present, size = ~np.isnan(means), len(means) + width - 1
    bands = np.zeros((width, size))
    for offset in range(width):
        bands[offset, : size - offset] = np.convolve(present, np.ones(width - offset)) / width**2
    bands[0] += noise * (1 + slope**2)
    bands[1, :-1] -= noise * slope
    values = solveh_banded(bands, np.convolve(np.nan_to_num(means), np.ones(width) / width), lower=True)
    return np.where(present, values[width // 2 :][: len(means)], np.nan)
