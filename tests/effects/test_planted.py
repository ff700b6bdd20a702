"""Planted effects are recovered, and what the data cannot settle is said."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from tests.effects.systems import CHAIN, MEDIATED, TOTAL, chain, holds, pair, simulate


def test_total_and_mediated_effects_in_the_datas_units():
    units = pd.Series({"x": 1e-6, "m": 1, "y": 1e5})
    found = cd.effects(chain(5000) * units + 7 * units, cause="x", effect="y", through="m", horizon=4)
    assert list(found.table)[:6] == ["cause", "effect", "lag", "total", "low", "high"]
    assert list(found.table)[6:] == ["mediated", "mediated_low", "mediated_high"]
    np.testing.assert_allclose(found.table["total"] / 1e11, TOTAL, atol=0.04)
    np.testing.assert_allclose(found.table["mediated"] / 1e11, MEDIATED, atol=0.04)
    np.testing.assert_allclose(found.cumulative["cumulative"] / 1e11, TOTAL.cumsum(), atol=0.08)
    np.testing.assert_allclose(found.sustained["sustained"] / 1e11, [0, 0.3, 0, 0, 0], atol=0.05)
    paths = found.paths.set_index(["cause", "effect", "lag"])["coefficient"]
    assert set(paths.index) == set(CHAIN)
    assert paths["m", "y", 1] == pytest.approx(-0.5e5, rel=0.1)


def test_noise_has_no_effects():
    table = cd.effects(np.random.default_rng(1).standard_normal((600, 6))).table
    assert holds(table, 0) and table["total"].abs().max() < 0.1


def test_a_missed_link_does_not_make_the_effect_vanish():
    without = [link for link in CHAIN if link != ("x", "m", 1)]
    assert not pair(cd.effects(chain(), graph=without), "x", "m")["total"].any()
    assert pair(cd.effects(chain(), graph=without, doubt=True), "x", "m")["total"][1] == pytest.approx(
        0.6, abs=0.06
    )


def test_a_missed_link_is_found_among_many_lags():
    frame = simulate({"x": lambda past: 0.8 * past("x", 1), "y": lambda past: 0.2 * past("x", 47)})
    found = cd.effects(frame, graph=[("x", "x", 1)], doubt=True, max_lag=100, horizon=50)
    assert pair(found)["total"][47] == pytest.approx(0.2, abs=0.04)


def test_a_forbidden_link_stays_out():
    assert not pair(cd.effects(chain(), forbidden="*->m"), "x", "m")[["low", "high"]].any(axis=None)


def test_a_result_keeps_the_links_that_its_run_forbade():
    found = cd.effects(chain(), graph=cd.discover(chain(), forbidden="*->m"))
    assert not pair(found, "x", "m")[["low", "high"]].any(axis=None)


def test_an_undirected_link_spans_both_directions_and_is_not_identified():
    frame = simulate(
        {"x": lambda past: 0, "y": lambda past: 0.7 * past("x", 0), "z": lambda past: past("y", 1)}
    )
    found = cd.effects(frame, graph=[("x", "y", 0), ("y", "x", 0), ("y", "z", 1)])
    assert holds(pair(found).loc[[0]], 0) and holds(pair(found).loc[[0]], 0.7)
    status = found.peaks.set_index(["cause", "effect"])["status"]
    assert (status["x", "z"], status["z", "x"]) == ("direction unknown", "identified")
    assert "not identified" in found.diagnostics[0]
    settled = cd.effects(frame, graph=[("x", "y", 0), ("y", "x", 0)], forbidden="y->x")
    assert pair(settled)["low"][0] > 0.6 and not settled.diagnostics


def test_a_hidden_driver_is_fitted_and_named():
    equations = {
        "hidden": lambda past: 0.8 * past("hidden", 1),
        "x": lambda past: 0.3 * past("x", 1) + 0.7 * past("hidden", 0),
        "y": lambda past: 0.3 * past("y", 1) + 0.7 * past("hidden", 1) + 0.2 * past("x", 1),
    }
    frame, marks = simulate(equations).drop(columns="hidden"), np.full((2, 2, 2), "", "U3")
    marks[0, 0, 1] = marks[1, 1, 1] = marks[0, 1, 1] = "-->"
    naive = pair(cd.effects(frame, graph=marks)).loc[[1]]
    marks[0, 1, 1] = "+->"
    wary = pair(cd.effects(frame, graph=marks)).loc[[1]]
    assert not holds(naive, 0.2, slack=0.1) and holds(wary, 0.2, slack=0.02)
    assert wary["status"].item() == "hidden driver"


@pytest.mark.parametrize("graph", [None, [("x", "y", 1)]])
@pytest.mark.parametrize("push", [-1, 0.5, 1])
def test_a_curve_responds_by_the_size_of_the_push(graph, push):
    frame = simulate({"x": lambda past: 0, "y": lambda past: 0.4 * past("x", 1) ** 2}, rows=4000)
    found = cd.effects(frame, graph=graph, cause="x", effect="y", push=push, horizon=2)
    assert holds(found.table.loc[[1]], 0.4 * push**2, slack=0.02)
    assert found.table.eval("high - low")[1] < 0.25
    sizes = found.by_push.query("lag == 1 and abs(push) < 1.6")
    np.testing.assert_allclose(sizes["total"], 0.4 * sizes["push"] ** 2, atol=0.12)


def test_a_logarithmic_scale_is_undone():
    equations = {"x": lambda past: 0, "y": lambda past: 0.7 * past("y", 1) + 0.5 * past("x", 1)}
    frame = simulate(equations, rows=6000)
    frame["y"] = np.exp(0.6 * frame["y"])
    for push in (-2, 2):
        found = cd.effects(frame, cause="x", effect="y", push=push, horizon=2)
        truth = frame["y"].mean() * np.expm1(0.6 * push * np.array([0, 0.5, 0.35]))
        np.testing.assert_allclose(found.table["total"], truth, rtol=0.12, atol=0.01)


def test_a_push_stops_at_the_edge_of_a_logarithmic_scale():
    frame = simulate({"x": lambda past: 0.7 * past("x", 1), "y": lambda past: past("x", 1)})
    found = cd.effects(frame.assign(x=np.exp(0.6 * frame["x"])), cause="x", effect="y", push=-1000)
    assert found.table["total"][1] == pytest.approx(frame["x"].min(), rel=0.3)


def test_one_unit_beyond_the_data_is_not_pushed():
    frame = simulate({"x": lambda past: 0, "y": lambda past: 2 * np.tanh(past("x", 1))}) * [1e-5, 1]
    found = cd.effects(frame, cause="x", effect="y")
    truth = np.mean(2 * np.tanh(frame["x"] * 1e5 + 1) - 2 * np.tanh(frame["x"] * 1e5)) * 1e5
    assert found.table["total"][1] == pytest.approx(truth, rel=0.1)
    assert any("one standard deviation was pushed" in line for line in found.account)


def test_gaps_neither_shrink_an_effect_nor_make_one():
    frame = chain(20_000)
    frame = frame.mask(np.random.default_rng(2).random(frame.shape) < 0.3)
    found = cd.effects(frame, graph=CHAIN, doubt=True, horizon=4)
    np.testing.assert_allclose(pair(found)["total"], TOTAL, atol=0.035)
    assert pair(found, "y", "x")["total"].abs().max() < 0.01


def test_what_was_never_recorded_together_is_untested():
    frame = chain(3000).assign(early=np.random.default_rng(3).standard_normal(3000))
    frame.loc[1400:, "early"], frame.loc[:1500, "y"] = np.nan, np.nan
    found = cd.effects(frame, graph=[*CHAIN, ("early", "y", 1)], horizon=4)
    assert pair(found, "early", "y")["total"].isna().all() and "untested" in found.diagnostics[0]
    np.testing.assert_allclose(pair(found)["total"], TOTAL, atol=0.07)


def test_where_selects_the_times_of_the_effects():
    equations = {
        "gate": lambda past: 0,
        "x": lambda past: 0,
        "y": lambda past: (past("gate", 0) > 0) * past("x", 1),
    }
    frame = simulate(equations)
    assert pair(cd.effects(frame, where="gate > 0"))["total"][1] == pytest.approx(1, abs=0.1)
    assert holds(pair(cd.effects(frame, where="gate < 0")), 0)


def test_intervals_allow_for_errors_that_persist():
    """Without its own past, y's errors are as slow as x, and ordinary intervals would cover half the time."""
    hits = []
    for seed in range(25):
        frame = simulate(
            {"x": lambda past: 0.85 * past("x", 1), "y": lambda past: 0.85 * past("y", 1)}, 800, seed
        )
        found = cd.effects(frame, graph=[("x", "y", 1)], doubt=False, linear=True, horizon=1, draws=200)
        hits.append(holds(pair(found), 0))
    assert np.mean(hits) >= 0.8


def test_short_members_with_their_own_means_keep_their_memory():
    """Centring members of 12 steps would take 0.14 from the coefficient of 0.6."""
    random = np.random.default_rng(4)
    x, y = random.standard_normal((2, 40, 2000))
    for now in range(1, 40):
        x[now] += 0.6 * x[now - 1]
        y[now] += 0.5 * x[now - 1]
    offsets = random.normal(0, 5, (2, 2000))
    data = xr.Dataset(
        {"x": (("time", "member"), x[-12:] + offsets[0]), "y": (("time", "member"), y[-12:] + offsets[1])}
    )
    found = cd.effects(data, graph=[("x", "x", 1), ("x", "y", 1)], horizon=3)
    np.testing.assert_allclose(pair(found)["total"], [0, 0.5, 0.3, 0.18], atol=0.02)


def test_assumptions_by_lag_bind_every_model():
    frame = chain()
    links = cd.effects(frame, required="y->m@2", forbidden="x->y@1", max_lag=2).links
    probability = links.set_index(["cause", "effect", "lag"])["probability"]
    assert probability["y", "m", 2] == 1 and ("x", "y", 1) not in probability
    late = cd.effects(frame, min_lag=2, horizon=1).table
    assert not late[["low", "high"]].any(axis=None)


def test_seasonal_means_have_effects_within_the_step():
    frame = simulate({"x": lambda past: 0, "y": lambda past: 0.8 * past("x", 0)}, rows=70)
    found = pair(cd.effects(frame, max_lag=0, forbidden="y->x"))
    assert holds(found.loc[[0]], 0.8) and found["low"][0] > 0.4 and not found["total"][1:].any()
