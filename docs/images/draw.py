"""Draw the pictures beside this script, from simulated data."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from PIL import Image

import causaldask as cd

NAMES = ["Trade winds", "Pacific SST", "Indian Ocean SST", "Monsoon rain", "Soil moisture", "Atlantic SST"]
WINDS, PACIFIC, INDIAN, RAIN, SOIL, ATLANTIC = range(len(NAMES))
LINKS = [  # cause, effect, lag in months, weight
    (WINDS, PACIFIC, 1, -0.45),
    (PACIFIC, WINDS, 2, -0.2),
    (PACIFIC, INDIAN, 3, 0.35),
    (PACIFIC, RAIN, 2, -0.35),
    (RAIN, SOIL, 1, 0.6),
    (ATLANTIC, WINDS, 3, 0.25),
]
MONTHS = 12 * 300


def toy_climate() -> pd.DataFrame:
    """The Indian Ocean acts on the monsoon only in the last three fifths of the record."""
    values = np.random.default_rng(1).standard_normal((MONTHS, len(NAMES)))
    for now in range(3, MONTHS):
        values[now] += 0.4 * values[now - 1]
        for cause, effect, lag, weight in LINKS:
            values[now, effect] += weight * values[now - lag, cause]
        values[now, RAIN] += 0.3 * values[now - 1, INDIAN] * (now >= 0.4 * MONTHS)
    return pd.DataFrame(values, pd.date_range("1801", periods=MONTHS, freq="MS", name="time"), NAMES)


def toy_field() -> xr.DataArray:
    """Anomalies drift west in the tropics and east beyond. The Pacific warms one ocean and cools another."""
    lat, lon = np.arange(-45, 46, 7.5), np.arange(0, 360, 7.5)
    pacific, indian, atlantic = np.s_[5:8, 28:33], np.s_[4:7, 8:12], np.s_[8:11, 41:45]
    values = np.random.default_rng(0).standard_normal((900, len(lat), len(lon)))
    for now in range(3, len(values)):
        last = values[now - 1]
        upwind = np.where(np.abs(lat[:, None]) < 25, np.roll(last, -1, axis=1), np.roll(last, 1, axis=1))
        values[now] += 0.4 * last + 0.25 * upwind
        values[now][indian] += 0.6 * values[now - 2][pacific].mean()
        values[now][atlantic] -= 0.5 * values[now - 3][pacific].mean()
    time = xr.date_range("1951", periods=len(values), freq="MS")
    return xr.DataArray(values, {"time": time, "lat": lat, "lon": lon}, name="a simulated field")


def picture(figure: Figure) -> Image.Image:
    figure.savefig(file := BytesIO(), dpi=150, bbox_inches="tight")
    return Image.open(file).convert("RGB")


def side_by_side(name: str, *figures: Figure) -> None:
    pictures = [picture(figure) for figure in figures]
    height, gap = max(one.height for one in pictures), 40
    sheet, left = Image.new("RGB", (sum(one.width + gap for one in pictures) - gap, height), "white"), 0
    for one in pictures:
        sheet.paste(one, (left, (height - one.height) // 2))
        left += one.width + gap
    sheet.quantize(255, Image.Quantize.MAXCOVERAGE).save(Path(__file__).with_name(name), optimize=True)


if __name__ == "__main__":
    climate = toy_climate()
    result = cd.discover(climate, max_lag=3)
    effects = cd.effects(climate, graph=result, cause="Pacific SST", effect="Soil moisture", horizon=12)
    network = cd.network(toy_field())
    side_by_side("graph.png", result.plot("graph"), result.plot("votes"))
    side_by_side("overview.png", result.plot("graph"), effects.plot("total"), network.plot())
