"""From awkward files to the graph."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from causaldask.discovery.study import discover
from tests.io.support import frame, noise

MONTHS = np.arange(600)[:, None]


def system():
    data = frame(600)
    data["wind"] += 0.7 * data.sst.shift(1, fill_value=0)
    data["rain"] -= 0.6 * data.wind.shift(2, fill_value=0)
    return data


DATA = system()
FORMS = {
    "newest first": DATA[::-1],
    "absent months": DATA.drop(DATA.index[200:230]),
    "restart": pd.concat([DATA[:300], DATA[290:]]),
    "flags": DATA.mask((MONTHS + np.arange(3)) % 97 == 5, -999),
    "offset and scale": DATA * [1, 1, 1e-9] + [1e8, 0, 0],
    "cycle and trend": DATA + 4 * np.sin(MONTHS * np.pi / 6 + np.arange(3)) + MONTHS / 80,
    "members": xr.concat(
        [DATA[i : i + 100].set_axis(DATA.index[:100]).to_xarray() + i / 20 for i in range(0, 600, 100)],
        "member",
    ),
}


def pairs(data):
    edges = discover(data, max_lag=3).edges
    return set(zip(edges.cause, edges.effect, strict=True))


@pytest.mark.parametrize("form", FORMS)
def test_an_awkward_input_gives_the_clean_graph(form):
    assert pairs(FORMS[form]) == pairs(DATA) >= {("sst", "wind"), ("wind", "rain")}


def test_a_shared_cycle_and_trend_link_nothing():
    forced = 6 * np.exp(np.sin(MONTHS * np.pi / 6 + np.arange(6))) + 5 * (MONTHS / 600) ** 2
    assert len(pairs(pd.DataFrame(noise(600, 6, 0.5) + forced, DATA.index))) <= 1
