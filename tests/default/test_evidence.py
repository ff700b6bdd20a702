"""What the default method says of a link, against statsmodels and planted values."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import causaldask as cd
from tests.default.planted import CHAIN, LONG, chain, discover, lagged, noise, pairs, red


@pytest.mark.parametrize("rows", [1000, LONG])
def test_strength_is_the_partial_correlation_of_the_whole_series(rows):
    frame = chain(rows)
    edge = cd.discover(frame, max_lag=2, anomalies=False).edges.set_index(["cause", "effect"]).loc["a", "b"]
    past = sm.add_constant(frame[["a", "b"]].shift(1))
    fit = sm.OLS(frame["b"][3:], past[3:]).fit()
    expected = fit.tvalues["a"] / np.sqrt(fit.tvalues["a"] ** 2 + fit.df_resid)
    assert edge["strength"] == pytest.approx(expected, abs=10 / rows)
    assert (edge["lag"], edge["votes"], edge["stability"]) == (1, 3, 1)


def test_intervals_cover_the_true_strength():
    def covers(seed):
        cause, error = noise(seed, 400, 2)
        data = pd.DataFrame({"a": cause, "b": -0.5 * lagged(cause, 1) + error})
        edge = cd.discover(data, max_lag=2).edges.iloc[0]
        return edge["low"] < -0.5 / np.sqrt(1.25) < edge["high"]

    assert np.mean([covers(seed) for seed in range(60)]) >= 0.9


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.floats(-8, 8), min_size=4, max_size=4), st.floats(-1e4, 1e4))
def test_units_change_nothing(powers, offset):
    frame = chain(500)
    plain, scaled = (
        cd.discover(data, max_lag=3).edges for data in (frame, (frame + offset) * 10 ** np.array(powers))
    )
    pd.testing.assert_frame_equal(plain, scaled, rtol=1e-5)


@pytest.mark.parametrize("delay", [1, 7, 18])
def test_max_lag_follows_the_data(delay):
    cause, error, other = noise(delay, 2000, 3)
    result = cd.discover(
        pd.DataFrame({"a": red(cause), "b": 0.4 * lagged(red(cause), delay) + error, "c": other})
    )
    assert result.settings["max_lag"] == max(delay, 3)
    assert result.edges[["cause", "effect", "lag"]].to_numpy().tolist() == [["a", "b", delay]]


def test_every_pair_is_ranked_with_the_true_ones_first():
    ranking = cd.discover(chain(), max_lag=3).ranking
    assert len(ranking) == 12
    assert pairs(ranking[:2]) == CHAIN


@pytest.mark.parametrize("rows", [8000, LONG])
def test_a_season_has_its_own_graph(rows):
    time, (cause, error) = pd.date_range("1700", periods=rows, freq="D"), noise(0, rows, 2)
    data = pd.DataFrame({"a": cause, "b": 0.5 * lagged(cause, 1) * time.month.isin([12, 1, 2]) + error}, time)
    assert pairs(discover(data, max_lag=2, season="DJF").edges) == {("a", "b")}
    assert discover(data, max_lag=2, season="JJA").edges.empty


def test_diagnostics_name_a_unit_root_and_a_link_that_stops():
    cause, error, steps = noise(0, 6000, 3)
    effect = 0.6 * lagged(cause, 1) * (np.arange(6000) < 3000) + error
    result = cd.discover(pd.DataFrame({"a": cause, "b": effect, "walk": steps.cumsum()}), anomalies=False)
    assert pairs(result.edges) == {("a", "b")}
    assert result.edges["stability"][0] == 0.5
    unit_root, part = result.diagnostics
    assert unit_root.startswith("Unit root: walk")
    assert part.startswith("Part of the record: a -> b")
    assert "2999" in part.replace(",", "") or "3000" in part.replace(",", "")


def test_diagnostics_name_a_dense_graph():
    rng = np.random.default_rng(0)
    data, slopes = rng.standard_normal((4000, 6)), rng.choice([-0.2, 0.2], (6, 6))
    for step in range(1, len(data)):
        data[step] += data[step - 1] @ slopes
    assert any(line.startswith("Dense graph") for line in cd.discover(data, max_lag=3).diagnostics)


def test_only_lone_far_values_count_as_spikes():
    frame = chain(2000)
    frame.loc[[300, 900, 1500], "d"] = 40, -35, 30
    frame.loc[1200:1209, "d"] = 5 + 0.1 * np.arange(10)
    assert "isolated spikes, left out like gaps: 3 in d" in cd.discover(frame, max_lag=2).account


@pytest.mark.parametrize("rows", [3000, LONG])
def test_a_counter_among_the_variables_is_left_out(rows):
    frame = chain(rows).assign(ramp=0.1 * np.arange(rows), weekday=np.arange(rows) % 7)
    result = discover(frame.set_index(pd.date_range("2001", periods=rows, freq="min")))
    assert pairs(result.edges) == CHAIN
    assert "skipped, the time again: ramp, weekday" in result.account


def test_a_pure_cycle_among_the_variables_is_left_out():
    result = discover(chain(3000).assign(weekday=np.arange(3000) % 7))
    assert pairs(result.edges) == CHAIN
    assert "left out weekday, which is only a cycle or trend" in result.account
    assert not any("running mean" in line for line in result.account)
