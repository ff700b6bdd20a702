"""What no variable causes makes no edge: hidden drivers, measurement error, smoothing, cycles and trends."""

import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from tests.default.planted import CHAIN, LONG, chain, discover, edge, lagged, noise, pairs, reason, red

DELAYS = {"p": 0, "q": 1, "r": 3, "s": 2}


def driven(rows, memory, seed=21):
    """A hidden series drives those of DELAYS. Apart from them, x drives y."""
    hidden, x, y, *errors = noise(seed, rows, 7)
    hidden = red(hidden, memory) * np.sqrt(1 - memory**2)
    columns = {
        name: red(lagged(hidden, delay) + error, 0.3)
        for (name, delay), error in zip(DELAYS.items(), errors, strict=True)
    }
    return pd.DataFrame(columns | {"x": x, "y": 0.4 * lagged(x, 1) + y})


@pytest.mark.parametrize(("rows", "memory"), [(2500, 0), (2500, 0.7), (2500, 0.95), (LONG, 0.7)])
def test_a_hidden_driver_is_reported_and_makes_no_edge(rows, memory):
    result = discover(driven(rows, memory))
    assert pairs(result.edges) == {("x", "y")} and result.undirected.empty
    assert result.hidden["driver"].nunique() == 1 and (result.hidden["strength"] > 0.1).all()
    lags = result.hidden.set_index("variable")["lag"].to_dict()
    assert lags == pytest.approx(DELAYS, abs=1 if memory > 0.9 else 0)
    assert reason(result, "p", "q") == "hidden driver"
    assert "hidden 1" in str(result)


@pytest.mark.parametrize(("rows", "count", "size", "memory"), [(2000, 6, 0.08, 0.99), (500, 8, 0.25, 0.95)])
def test_a_faint_slow_driver_is_reported_and_seldom_makes_an_edge(rows, count, size, memory):
    def run(seed):
        hidden, *errors = noise(100 + seed, rows, count + 1)
        return cd.discover(red(np.transpose(errors)) + size * red(hidden, memory)[:, None])

    results = [run(seed) for seed in range(6)]
    assert sum(len(result.edges) for result in results) <= 3
    assert sum(not result.hidden.empty for result in results) >= 4


@pytest.mark.parametrize("seed", range(4))
def test_a_white_driver_of_four_is_preferred_to_the_six_links_that_fit_as_well(seed):
    hidden, *errors = noise(200 + seed, 3000, 7)
    effects = [(1, 0), (1, 1), (-1, 2), (1, 1), (0, 0), (0, 0)]
    result = cd.discover(
        np.transpose(
            [e + size * lagged(hidden, lag) for e, (size, lag) in zip(errors, effects, strict=True)]
        ),
        max_lag=3,
    )
    assert result.edges.empty and len(result.hidden) == 4


def test_a_nonlinear_link_among_the_driven_variables_is_kept():
    frame = driven(6000, 0.7, seed=26)
    cause = lagged(frame["r"].to_numpy(), 1)
    frame["s"] += red(0.1 * cause + 0.25 * np.abs(cause), 0.3)
    result = discover(frame)
    assert pairs(result.edges) == {("x", "y"), ("r", "s")} and not result.hidden.empty


def test_a_true_link_among_the_driven_variables_is_kept():
    frame = driven(4000, 0.7, seed=22)
    frame["s"] -= red(0.4 * lagged(frame["r"].to_numpy(), 1), 0.3)
    result = discover(frame)
    assert pairs(result.edges) == {("x", "y"), ("r", "s")} and edge(result, "r", "s")["sign"] == -1
    assert set(result.hidden["variable"]) == set(DELAYS)


@pytest.mark.parametrize(
    "options", [{"targets": "q,y"}, {"forbidden": "p->q, y->*"}, {"same_step": False}], ids=str
)
def test_a_narrower_question_sees_the_same_driver(options):
    result = discover(driven(2500, 0.7), **options)
    assert pairs(result.edges) == {("x", "y")} and "q" in set(result.hidden["variable"])


def test_a_recorded_driver_is_no_hidden_one():
    frame = driven(2500, 0.7).assign(h=red(noise(21, 2500, 7)[0], 0.7))
    result = discover(frame)
    assert pairs(result.edges) == {("x", "y"), *(("h", name) for name in DELAYS)} and result.hidden.empty


@pytest.mark.parametrize("rows", [5000, LONG])
def test_measurement_error_makes_no_edge(rows):
    """Past b no longer screens c from a, nor past a the reverse link."""
    e = noise(23, rows, 6)
    a = red(e[0], 0.85)
    b = red(0.6 * lagged(a, 1) + e[1], 0.6)
    c = red(0.6 * lagged(b, 1) + e[2], 0.6)
    result = discover(pd.DataFrame({"a": a + 1.2 * e[3], "b": b + 1.5 * e[4], "c": c + e[5]}))
    assert pairs(result.edges) == CHAIN and result.undirected.empty and result.hidden.empty
    assert any("measurement error" in line for line in result.account)
    assert reason(result, "a", "c") == "measurement error"


@pytest.mark.parametrize("smoothed", ["b", "abcd"])
def test_running_means_make_no_edge(smoothed):
    frame = chain(3000, seed=24)
    frame[list(smoothed)] = frame[list(smoothed)].rolling(5, center=True).mean()
    result = discover(frame)
    assert pairs(result.edges) == CHAIN and result.undirected.empty


@pytest.mark.parametrize(
    "shared",
    [
        lambda t: 2.0 * (t % 7 > 4),
        lambda t: np.cos(2 * np.pi * t / 12.42) + 0.5 * np.cos(2 * np.pi * t / 23.93),
        lambda t: 2 * (t % 53 / 53),
        lambda t: 2.5 * (t / len(t)) ** 2,
    ],
    ids=["working week", "tides", "machine", "warming"],
)
def test_an_undated_cycle_or_trend_makes_no_edge(shared):
    frame = chain(2200, seed=25) + np.column_stack([shared(np.arange(2200) + shift) for shift in range(4)])
    result = discover(frame)
    assert pairs(result.edges) == CHAIN and result.undirected.empty


def test_unrelated_series_with_a_cycle_a_trend_and_gaps_seldom_show_an_edge():
    def any_edge(seed):
        rng, steps = np.random.default_rng(seed), np.arange(900)[:, None]
        values = red(rng.standard_normal((900, 4))) + np.cos(steps / 1.7 + rng.uniform(0, 6, 4)) + steps / 600
        return len(cd.discover(np.where(rng.random(values.shape) < 0.1, np.nan, values)).edges) > 0

    # At a rate of 5%, four or more of 20 come up once in sixty.
    assert sum(map(any_edge, range(20))) <= 3
