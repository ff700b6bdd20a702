"""Draw graph.png, beside this script, from a simulated toy climate."""

from pathlib import Path

import numpy as np
import pandas as pd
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


def draw(path: Path) -> None:
    result = cd.discover(toy_climate(), max_lag=3)
    print(result)
    figure = Figure((11, 4.6), dpi=150)
    result.plot("graph", ax=figure.add_axes((0, 0, 0.42, 1)))
    result.plot("votes", ax=figure.add_axes((0.44, 0, 0.56, 1)))
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    draw(Path(__file__).with_name("graph.png"))
