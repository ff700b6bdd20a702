"""Preprocessing alone, on one thread, with the values in memory. A long series is timed on one batch, which
the rows scale up. The error is the spread of what is left beside the planted noise, whose shocks have a
spread of 1. Each share of false finds is over records of 8 variables."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, faster, seconds, within
from causaldask.execution.cleaning import batch_rows, sample_spans
from causaldask.io.opening import open_series
from causaldask.options.inputs import InputOptions
from causaldask.preprocessing.cells import CellCleaner
from causaldask.preprocessing.preprocessor import Preprocessor, Steps, preprocess

STEPS = Steps(running_means=True)
NOISES = {
    "white noise": [],
    "red noise, 0.95": [0.95],
    "random walks": [1],
    "an ENSO-like oscillation": [1.75, -0.78],
    "a sharp random oscillation, modulus 0.98": [1.864, -0.96],
}


def noise(rows, width, slopes=(0.6,), seed=0):
    shocks = np.random.default_rng(seed).standard_normal((rows + 500, width))
    return lfilter([1], [1, *(-slope for slope in slopes)], shocks, axis=0)[500:]


def opened(values, step=None):
    index = step and pd.date_range("1900", periods=len(values), freq=step, unit="s")
    return open_series(pd.DataFrame(values, index).add_prefix("v"), InputOptions())


def wave(rows, period, width):
    return np.sin(2 * np.pi * np.arange(rows)[:, None] / period + np.arange(width))


def long_series(rows, step):
    values = noise(rows, 5)
    if step:
        values += 3 * np.exp(wave(rows, 24, 5)) + 3 * np.exp(wave(rows, 8765.82, 5))
    series = opened(values, step)
    spans = sample_spans(series)
    raws, name = [series.read(span) for span in spans], "hourly with cycles" if step else "no cycles"
    fit = seconds(lambda: Preprocessor.fit(series, spans, raws, STEPS))
    fitted, batches = Preprocessor.fit(series, spans, raws, STEPS), 10**7 / batch_rows(len(series.names))
    ours = seconds(lambda: fitted.apply(series, spans[0], raws[0].copy()), 7) * batches
    floor = seconds(lambda: np.nanmean(raws[0], axis=0), 7) * batches
    yield Figure(f"Fit on the sample of 5 x 10M, {name}", f"{fit:.3g} s")
    yield within(f"Clean 5 x 10M, {name}", ours, "NumPy's nanmean", floor)


def cells(count):
    values = noise(900, count) + 5 * wave(900, 12, count)
    cleaner = CellCleaner.of(opened(values[:, :1], "MS"), anomalies=True)
    blocks = np.array_split(values, max(count // 256, 1), axis=1)
    field = pd.DataFrame(values, pd.date_range("1900", periods=900, freq="MS", name="time"))
    field = field.rename_axis(columns="cell").stack().to_xarray()

    def with_xarray():
        anomalies = field.groupby("time.month") - field.groupby("time.month").mean()
        return anomalies - xr.polyval(field.time, anomalies.polyfit("time", 3).polyfit_coefficients)

    ours = seconds(lambda: [cleaner.apply(block.copy()) for block in blocks])
    return faster(f"Anomalies of {count:,} cells x 900 months", ours, "xarray", seconds(with_xarray))


def planted(rows):
    hours, weather = np.arange(rows)[:, None], noise(rows, 6, seed=7)
    shapes = {
        "a three-shift plant, undated": (np.array([0, 4, 1])[hours % 24 // 8] * (hours % 168 < 144), None),
        "a rectified wave of 43.21 steps": (5 * np.abs(wave(rows, 86.42, 6)), None),
        "four tides": (sum(6 * wave(rows, period, 6) for period in (12.4206, 12, 23.9345, 25.8193)), "h"),
        "a step-like warming": (3 * np.tanh(8 * hours / rows - 5), "D"),
    }
    for name, (shape, step) in shapes.items():
        fitted, clean = preprocess(opened(weather + shape, step), STEPS)
        error = np.nanstd(clean.values * fitted.scale - weather)
        yield Figure(f"Error left by {name}", f"{error:.2f}", f"uncleaned: {np.std(shape):.2f}")


def false_finds(records):
    for name, slopes in NOISES.items():
        fits = [
            preprocess(opened(noise(600, 8, slopes, 100 + seed), "MS"), STEPS)[0] for seed in range(records)
        ]
        found = [
            (len(f.normals.periods) > 0, f.curved.any(), (f.running_means.width > 1).any()) for f in fits
        ]
        shares = "cycle {:.1%}, curve {:.1%}, running mean {:.1%}".format(*np.mean(found, axis=0))
        yield Figure(f"False finds in {records} records of {name}", shares)


def measure(quick=False):
    rows = 4000 if quick else 6 * 131_072
    with threadpool_limits(1):
        timed = [*long_series(rows, None), *long_series(rows, "h"), cells(64 if quick else 8192)]
        return [*timed, *planted(1000 if quick else 6000), *false_finds(1 if quick else 200)]
