"""On a fixed graph, effects agree with tigramite and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.models import LinearMediation

import causaldask as cd
from tests.effects.systems import chain, simulate

HORIZON = 5
FRAME = simulate(
    {
        "a": lambda past: 0.5 * past("a", 1) - 0.2 * past("d", 2),
        "b": lambda past: 0.4 * past("b", 1) + 0.5 * past("a", 1),
        "c": lambda past: 0.6 * past("b", 0) - 0.3 * past("a", 3),
        "d": lambda past: 0.3 * past("d", 1) + 0.4 * past("c", 1),
    },
    rows=400,
) * [1, 10, 0.1, 3]
LINKS = st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3)).filter(
    lambda k: k[2] or k[0] < k[1]
)


def both(links, **options):
    parents = {effect: [(i, -lag) for i, j, lag in links if j == effect] for effect in range(4)}
    peer = LinearMediation(DataFrame(FRAME.to_numpy()), data_transform=None)
    peer.fit_model(parents, tau_max=HORIZON)
    options |= {"horizon": HORIZON, "max_lag": HORIZON, "anomalies": False, "linear": True, "draws": 100}
    return cd.effects(FRAME, graph=parents, **options), peer


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sets(LINKS, min_size=1, max_size=12))
def test_any_graph_agrees_with_linear_mediation(links):
    ours, peer = both(links, through="b")
    for row in ours.to_frame().itertuples():
        cause, effect = "abcd".index(row.cause), "abcd".index(row.effect)
        assert row.total == pytest.approx(peer.get_ce(cause, -row.lag, effect), abs=1e-8)
        assert row.sustained == pytest.approx(peer.get_joint_ce(cause, effect)[: row.lag + 1].sum(), abs=1e-8)
        if "b" in (row.cause, row.effect):
            assert np.isnan(row.mediated)
        else:
            assert row.mediated == pytest.approx(peer.get_mce(cause, -row.lag, effect, 1), abs=1e-8)


def test_influence_and_susceptibility_are_tigramites_in_standard_deviations():
    ours, peer = both([(0, 0, 1), (0, 1, 1), (1, 2, 1), (0, 2, 3), (2, 3, 1), (3, 0, 2)])
    spread = FRAME.std().to_numpy()
    peer.psi = peer.psi * spread / spread[:, None]
    table = ours.influence.set_index("variable").loc[list("abcd")]
    np.testing.assert_allclose(table["influence"], peer.get_all_ace(), atol=1e-8)
    np.testing.assert_allclose(table["susceptibility"], peer.get_all_acs(), atol=1e-8)
    assert table.eval("influence_low < influence < influence_high").all()


def test_the_full_graph_gives_the_impulse_responses_of_a_var():
    frame = chain(3000)
    ours = cd.effects(frame, graph=np.ones((3, 3, 3)) * [0, 1, 1], horizon=6, anomalies=False, draws=4000)
    ours, peer = ours.dataset.transpose("lag", "effect", "cause", ...), VAR(frame).fit(2).irf(6)
    np.testing.assert_allclose(ours["total"], peer.irfs, atol=1e-8)
    np.testing.assert_allclose(ours["cumulative"], peer.cum_effects, atol=1e-8)
    np.testing.assert_allclose((ours["high"] - ours["low"])[1:3], 3.92 * peer.stderr()[1:3], rtol=0.15)


def test_members_and_seasons_are_least_squares_on_their_own_rows():
    frame = chain(1200).set_axis(pd.date_range("1900-01", periods=1200, freq="MS"))
    winter = frame.index.month.isin([12, 1, 2]) & (np.arange(1200) > 0)
    options = {"graph": [("x", "y", 1)], "doubt": False, "anomalies": False, "cause": "x", "effect": "y"}
    slope = np.polyfit(frame["x"].shift()[winter], frame["y"][winter], 1)[0]
    assert cd.effects(frame, season="DJF", **options).table["total"][1] == pytest.approx(slope, abs=1e-8)

    members = frame.reset_index(drop=True).assign(run=np.arange(1200) // 100, step=np.arange(1200) % 100)
    rows = members.assign(x=members["x"].shift()).query("step > 0")
    centred = rows[["x", "y"]] - rows.groupby("run")[["x", "y"]].transform("mean")
    slope = np.polyfit(centred["x"], centred["y"], 1)[0]
    members[["x", "y"]] += members[["run"]].to_numpy() * 5
    found = cd.effects(members, member="run", time="step", **options)
    assert found.table["total"][1] == pytest.approx(slope, abs=1e-8)
