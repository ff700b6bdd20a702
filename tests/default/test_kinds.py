"""Links that are no straight line at a short lag are found, and named for what they are."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.default.planted import LONG, discover, edge, lagged, noise, pairs, red


def only_edge(a, b, seed=99, index=None, **options):
    """Beside an unrelated series."""
    result = discover(pd.DataFrame({"a": a, "b": b, "c": red(noise(seed, len(a), 1)[0])}, index), **options)
    assert pairs(result.edges) == {("a", "b")} and result.undirected.empty
    return edge(result, "a", "b")


@pytest.mark.parametrize(("delay", "rows"), [(37, 2500), (130, 5000), (300, LONG)])
def test_a_long_delay_needs_no_max_lag(delay, rows):
    cause, error = red(noise(delay, rows, 2).T).T
    found = only_edge(cause, error - 0.3 * lagged(cause, delay))
    assert (found["lag"], found["kind"], found["sign"]) == (delay, "linear", -1)


@pytest.mark.parametrize(("first", "last", "rows"), [(8, 40, 5000), (30, 90, LONG)])
def test_a_response_spread_over_many_lags(first, last, rows):
    cause, error = noise(first, rows, 2)
    response = sum(lagged(cause, lag) for lag in range(first, last)) / np.sqrt(last - first)
    found = only_edge(cause, 0.2 * response + error)
    assert (found["kind"], found["sign"]) == ("spread", 1) and first <= found["lag"] < last


WINTER = r"positive in (Oct|Nov|Dec)\W+(Feb|Mar|Apr); negative in (Apr|May|Jun)\W+(Aug|Sep|Oct)"
DAYTIME = r"positive in 0[6-9]:00-1[5-8]:00; negative in (18|19|20|21):00-0[3-6]:00"


@pytest.mark.parametrize(
    ("step", "rows", "phase", "when"),
    [
        ("MS", 900, lambda time: (time.month - 1) / 12, WINTER),
        ("D", 3000, lambda time: (time.day_of_year - 15) / 365.25, WINTER),
        ("h", 2000, lambda time: (time.hour - 12) / 24, DAYTIME),
        ("h", LONG, lambda time: (time.hour - 12) / 24, DAYTIME),
    ],
)
def test_a_link_that_changes_sign_with_the_season_or_the_hour(step, rows, phase, when):
    time, (cause, error) = pd.date_range("1931", periods=rows, freq=step), noise(rows, rows, 2)
    slope = 0.5 * np.cos(2 * np.pi * phase(time).to_numpy())
    found = only_edge(cause, red(slope * lagged(cause, 2) + error), index=time)
    assert (found["lag"], found["kind"], found["sign"]) == (2, "varying", 0)
    assert re.fullmatch(when, found["when"])


@pytest.mark.parametrize("rows", [1400, LONG])
def test_a_link_that_changes_sign_with_the_era(rows):
    cause, error = noise(7, rows, 2)
    found = only_edge(cause, np.where(np.arange(rows) < rows / 2, 0.4, -0.4) * lagged(cause, 1) + error)
    assert (found["lag"], found["kind"], found["sign"]) == (1, "varying", 0)
    limits = re.fullmatch(r"positive in (\d+) to (\d+); negative in (\d+) to (\d+)", found["when"]).groups()
    assert np.array(limits, int) / rows == pytest.approx([0, 0.45, 0.55, 1], abs=0.05)


@pytest.mark.parametrize("rows", [2500, LONG])
@pytest.mark.parametrize(
    "spread", [lambda x: np.exp(0.35 * x), lambda x: np.sqrt(0.5 + 0.5 * x**2)], ids=["level", "size"]
)
def test_an_effect_on_the_variance(spread, rows):
    cause, error = noise(8, rows, 2)
    found = only_edge(cause, red(spread(lagged(cause, 2)) * error))
    assert (found["lag"], found["kind"], found["sign"]) == (2, "variance", 0)


@pytest.mark.parametrize("rows", [1200, LONG])
@pytest.mark.parametrize("shape", [np.square, np.abs])
def test_a_curve_within_the_step(shape, rows):
    cause, error = noise(9, rows, 2)
    found = only_edge(red(cause), red(0.6 * shape(red(cause)) + error))
    assert (found["lag"], found["kind"], found["sign"]) == (0, "curve", 0) and found["direction"] > 0.9


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("shape", [lambda x: np.tanh(3 * x), lambda x: x.clip(0), lambda x: x**3 / 4])
def test_a_curve_that_only_falls_or_rises_has_that_sign(shape, sign):
    cause, error = noise(10, 2500, 2)
    result = discover(pd.DataFrame({"a": cause, "b": sign * shape(lagged(cause, 1)) + 0.7 * error}))
    found = edge(result, "a", "b")
    assert (found["kind"], found["sign"], np.sign(found["strength"])) == ("curve", sign, sign)
    assert np.sign(result.to_tigramite()["val_matrix"][0, 1, 1]) == sign
    assert np.sign(result.to_networkx().edges["a", "b"]["strength"]) == sign


def test_a_product_of_two_causes():
    a, b, error = noise(11, 1500, 3)
    edges = discover(pd.DataFrame({"a": a, "b": b, "c": 0.4 * lagged(a, 1) * lagged(b, 3) + error})).edges
    assert sorted(edges[["cause", "effect", "lag", "kind", "sign"]].to_numpy().tolist()) == [
        ["a", "c", 1, "interaction", 0],
        ["b", "c", 3, "interaction", 0],
    ]


def test_the_trees_alone_carry_a_link_that_only_they_can_see():
    cause, error = noise(12, 3000, 2)
    found = only_edge(cause, np.sin(6 * lagged(cause, 2)) + 0.7 * error)
    assert found["lag"] == 2 and found["trees"] and found["nonlinear"] and found["sign"] == 0


@pytest.mark.parametrize(("slope", "rows"), [(0.04, 30_000), (0.012, 400_000)])
def test_there_is_no_floor_on_strength(slope, rows):
    cause, error = noise(13, rows, 2)
    found = only_edge(cause, red(slope * lagged(cause, 1) + error))
    assert found["strength"] == pytest.approx(slope, abs=3 / np.sqrt(rows))
