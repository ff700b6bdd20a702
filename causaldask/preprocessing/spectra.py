"""Tell a spectral line from noise of any colour.

A cycle puts its power at one frequency. A random oscillation, such as ENSO, spreads it over neighbouring
ones. So a frequency's power is compared with that of its neighbours, whatever the noise's spectrum is.
"""

from __future__ import annotations

import numpy as np

from causaldask.preprocessing.terms import project_waves, sum_waves

_WINDOW = 16  # neighbours on each side, in Fourier steps; more would lower the bar by under a third
NEIGHBOURS = 2 * (_WINDOW - 1)
_CACHE_VALUES = 1 << 18
_CLOSE = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_CLOSE_LEVEL = 3e-5  # the chance that noise passes against its closest neighbours alone


def minus_log_p(ratio: np.ndarray, neighbours: np.ndarray | float) -> np.ndarray:
    """Of a power's ratio to the background: the geometric mean of its neighbours, made unbiased.

    Other lines hardly move that mean. It is about gamma distributed, so the ratio has an F distribution.
    """
    shape = np.maximum(neighbours, 1) * 6 / np.pi**2
    return (shape + 0.5) * np.log1p(ratio / shape)


class Periodogram:
    """The periodogram of each column beside its background, by (column, frequency).

    `residuals` have NaN in gaps. The frequencies in `removed` have lost their power, so they count for no
    background; nor do the lowest, which a trend has taken.
    """

    def __init__(self, residuals: np.ndarray, removed: np.ndarray, degree: int) -> None:
        self.rows = len(residuals)
        self.whitened, self.present, self.slopes = _prewhiten(residuals)
        size = min(n << max(-(-2 * self.rows // n) - 1, 0).bit_length() for n in (2, 3, 5))
        self.frequencies = np.fft.rfftfreq(size)
        self.first = self.present.argmax(1)
        self.extent = self.rows - self.present[:, ::-1].argmax(1) - self.first
        self.intact = self._intact(removed, degree, 1)
        self.power, self.background = np.empty((2, len(self.first), len(self.frequencies)), np.float32)
        # A column that covers part of the record has wider lines, and fewer independent frequencies.
        widths, self._group = np.unique(2 ** np.rint(np.log2(self.rows / self.extent)), return_inverse=True)
        self._neighbours = np.empty((len(widths), len(self.frequencies)))
        for group, width in enumerate(widths.tolist()):
            intact, per_step = self._intact(removed, degree, width), size / self.rows * width
            reach = [round(min(steps * per_step, size / 2)) for steps in (_WINDOW, 1.4)]
            counts, own = _ring_sums(intact[None], *reach)[0], np.flatnonzero(self._group == group)
            self._neighbours[group] = counts / per_step
            for columns in np.array_split(own, min(len(own) * size // _CACHE_VALUES + 1, len(own))):
                transform = np.fft.rfft(self.whitened[columns], size)
                self.power[columns] = power = transform.real**2 + transform.imag**2 + np.float32(1e-30)
                means = _ring_sums(np.log(power) * intact, *reach) / np.maximum(counts, 1)
                self.background[columns] = np.exp(means + np.euler_gamma)

    def _intact(self, removed: np.ndarray, degree: int, width: float) -> np.ndarray:
        intact = self.frequencies * self.rows > width * (degree + 1) / 2
        reach = int(0.8 * width / self.rows / self.frequencies[1])
        holes = np.add.outer(self.index(removed), np.arange(-reach, reach + 1))
        intact[holes.clip(0, len(intact) - 1)] = False
        return intact

    def index(self, frequencies: np.ndarray) -> np.ndarray:
        return np.rint(frequencies / self.frequencies[1]).astype(int)

    def evidence(self, index: np.ndarray) -> np.ndarray:
        """-log p, by (column, frequency)."""
        neighbours = self._neighbours[:, index][self._group]
        return minus_log_p(self.power[:, index] / self.background[:, index], neighbours)

    def stands_alone(self, index: np.ndarray) -> np.ndarray:
        """By (column, frequency): whether the power is well above that of its closest neighbours too."""
        close = (index[:, None] + self.index(_CLOSE / self.rows)).clip(0, len(self.frequencies) - 1)
        intact = self.intact[close]
        logs = (np.log(self.power[:, close]) * intact).sum(-1) / np.maximum(intact.sum(-1), 1)
        return minus_log_p(self.power[:, index] / np.exp(logs + np.euler_gamma), intact.sum(-1)) > -np.log(
            0.01
        )

    def noise(self, frequencies: np.ndarray) -> np.ndarray:
        """The variance of white noise with as much power there, by (frequency, column)."""
        gain = np.abs(1 - self.slopes * np.exp(2j * np.pi * frequencies[:, None])) ** 2
        noise = self.background[:, self.index(frequencies)].T / gain / np.maximum(self.present.sum(1), 1)
        return np.maximum(noise, 1e-24)  # what is left of a pure cycle is rounding

    def peaks(self, bar: float, lowest: float) -> list[tuple[int, int]]:
        """The column and index of each local maximum with more evidence than `bar`, the highest first."""
        column, index = np.divmod(
            np.flatnonzero(self.power > np.float32(bar) * self.background), len(self.frequencies)
        )
        power, last = self.power[column, index], len(self.frequencies) - 1
        chosen = self.intact[index] & (self.frequencies[index] >= lowest)
        for shift in (-3, -2, -1, 1, 2, 3):  # as far as a line's first side lobe
            chosen &= power >= self.power[column, (index + shift).clip(0, last)]
        column, index = column[chosen], index[chosen]
        neighbours = self._neighbours[self._group[column], index]
        evidence = minus_log_p(power[chosen] / self.background[column, index], neighbours)
        order = np.argsort(-evidence)[: (evidence > bar).sum()]
        return list(zip(column[order].tolist(), index[order].tolist(), strict=True))

    def line_at(self, column: int, index: int) -> float | None:
        """A peak's exact frequency; None if one wave leaves power close by, as of a random oscillation."""
        rows = slice(self.first[column], self.first[column] + self.extent[column])
        values, present = self.whitened[column, rows, None].astype(float), self.present[column, rows, None]
        trials = (self.frequencies[index] + np.linspace(-0.4, 0.4, 33) / len(values)).clip(max=0.5)
        cross = project_waves(trials, values).reshape(-1, 2)
        best = int((cross**2).sum(1).argmax())
        frequency, amplitudes = trials[best : best + 1], cross[best, :, None] * 2 / present.sum()
        if (0.5 - frequency[0]) * len(values) < 0.5:  # the wave that alternates meets its own mirror image
            frequency = np.array([0.5])
            amplitudes = project_waves(frequency, values) / present.sum()
        left = (values - sum_waves(frequency, amplitudes, 0, len(values))) * present
        close = frequency + _CLOSE / len(values)
        close = close[(close < 0.5) & self.intact[self.index(close.clip(0, 0.5))]]
        powers = (project_waves(close, left).reshape(-1, 2) ** 2).sum(1) + 1e-30
        power, count, bar = (cross[best] ** 2).sum(), max(len(close), 1), -np.log(_CLOSE_LEVEL)
        alone = count * np.log1p(power / (powers.sum() + 1e-30)) > bar
        # A second line close by spoils that mean, but not the geometric one, which needs a higher bar.
        paired = minus_log_p(power / np.exp(np.log(powers).sum() / count + np.euler_gamma), count) > 1.6 * bar
        return float(frequency[0]) if len(close) and (alone or paired) else None


def _prewhiten(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column less its AR(1) prediction, with zero in gaps; where it has values; and the slopes.

    That flattens the spectrum, so that red noise leaks into no other frequency.
    """
    values = np.array(residuals.T, np.float32, order="C")
    present, step = ~np.isnan(values), _CACHE_VALUES // len(residuals) + 1
    slopes = [_whiten(values[at : at + step], present[at : at + step]) for at in range(0, len(values), step)]
    return values, present, np.concatenate(slopes)


def _whiten(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """In place, for some columns. Returns their slopes."""
    values[~present] = 0
    pairs = present[:, 1:] & present[:, :-1]
    now, before = values[:, 1:] * pairs, values[:, :-1] * pairs
    slopes = (2 * np.vecdot(now, before) / (np.vecdot(now, now) + np.vecdot(before, before) + 1e-30)).clip(0)
    paired = 2 * pairs.sum(1) > present.sum(1)  # else whitening would cost most of the column's values
    values[paired, 1:], values[paired, 0] = (now - slopes[:, None] * before)[paired], 0
    present[paired, 1:], present[paired, 0] = pairs[paired], False
    return slopes * paired


def _ring_sums(values: np.ndarray, outer: int, inner: int) -> np.ndarray:
    """Along rows, the sum of the values that are over `inner` and up to `outer` places away."""
    size, length = values.shape[1], outer - inner
    # Runs of 1, 2, 4... values are each the sum of two shorter ones, which beats a cumulative sum.
    runs = np.pad(values.astype(np.float32, copy=False), ((0, 0), (outer, outer)))
    sums, done = np.zeros((len(values), size + outer + inner + 1), np.float32), 0
    for run in (1 << bit for bit in range(length.bit_length())):
        if length & run:
            sums += runs[:, done : done + sums.shape[1]]
            done += run
        runs = runs[:, :-run] + runs[:, run:]
    return sums[:, :size] + sums[:, outer + inner + 1 :]
