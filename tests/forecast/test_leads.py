"""Every lead, its references, its intervals and its figure."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tsa.api import VAR

from causaldask.cli import main
from causaldask.forecasting.models.intervals import adapt
from causaldask.forecasting.study import forecast

QUICK = {"target": "y", "models": "linear", "baseline_rows": 0}


def monthly(rows=1200, seed=0, scale=1.0):
    """Anomalies of which 0.8 lasts each month, on an annual cycle of 10."""
    anomalies = lfilter([1], [1, -0.8], scale * np.random.default_rng(seed).normal(size=rows))
    values = 280 + 10 * np.cos(np.arange(rows) * np.pi / 6) + anomalies
    return pd.DataFrame({"y": values}, pd.date_range("1800-01", periods=rows, freq="MS", name="time"))


def by_lead(result, measure):
    return result.skill_by_lead.pivot(index="lead", columns="predictor", values=measure)


def test_every_lead_is_made_from_the_latest_values():
    plain = monthly()
    warmer = plain + 3 * (np.arange(1200) >= 1195)[:, None]
    first, second = (forecast(frame, horizon=6, **QUICK) for frame in (plain, warmer))
    assert list(first.future) == ["time", "predicted", "low", "high"]
    change = second.future["predicted"] - first.future["predicted"]
    np.testing.assert_allclose(change, 3 * 0.8 ** np.arange(1, 7), atol=0.3)
    pd.testing.assert_frame_equal(
        first.predict(plain)[-6:].drop(columns="observed").reset_index(drop=True), first.future
    )


def test_the_references_are_on_anomalies_and_have_the_errors_of_theory():
    result, lasting = forecast(monthly(5000), horizon=6, **QUICK), 0.8 ** np.arange(1, 7)
    rmse, spread = by_lead(result, "rmse"), (1 - 0.8**2) ** -0.5
    np.testing.assert_allclose(rmse["persistence"], spread * np.sqrt(2 - 2 * lasting), rtol=0.06)
    np.testing.assert_allclose(rmse["damped persistence"], spread * np.sqrt(1 - lasting**2), rtol=0.06)
    np.testing.assert_allclose(rmse["ensemble"], rmse["damped persistence"], rtol=0.01)
    np.testing.assert_allclose(by_lead(result, "correlation")["ensemble"], lasting, atol=0.08)
    np.testing.assert_allclose(
        (result.future["high"] - result.future["low"]) / 2, 1.645 * rmse["ensemble"], rtol=0.15
    )


def test_many_links_too_faint_to_prove_predict_as_well_as_in_a_var():
    values = np.random.default_rng(0).normal(size=(1500, 31))
    values[:, 0] = lfilter([1], [1, -0.5], values[:, 0] + 0.05 * np.roll(values[:, 1:].sum(axis=1), 1))
    frame = pd.DataFrame(values).rename(columns={0: "y"})
    result, fitted = forecast(frame, horizon=3, max_lag=1, **QUICK), VAR(values[:1125]).fit(1).coefs[0]
    for lead, rmse in by_lead(result, "rmse")["ensemble"].items():
        errors = values[1125:, 0] - values[1125 - lead : -lead] @ np.linalg.matrix_power(fitted, lead)[0]
        assert rmse < 1.015 * np.sqrt(np.mean(errors**2))
    assert len(result.features) == 31

    minor = result.ensemble.design.minor[0]
    frame.loc[1495:, int(minor[0])] = np.nan
    ragged = forecast(frame, horizon=3, max_lag=1, **QUICK)
    assert len(ragged.features) == 30 and ragged.future["predicted"].notna().all()


def test_members_that_warm_faster_and_faster_are_followed():
    warmth = 2 * (np.arange(60) / 60) ** 3 + 0.1 * np.random.default_rng(0).normal(size=(20, 60))
    data = xr.DataArray(
        warmth, {"time": pd.date_range("1950", periods=60, freq="YS")}, ("member", "time"), "y"
    )
    rmse = by_lead(forecast(data, horizon=5, **QUICK), "rmse")
    assert (rmse["ensemble"] < rmse["damped persistence"]).all()
    assert rmse["ensemble"].mean() < rmse["persistence"].mean()


def test_a_slow_swing_is_not_taken_for_a_trend_that_runs_on():
    frame = monthly(800)
    frame["y"] += 4 * np.sin(np.arange(800) * 2 * np.pi / 900 - 1.3)
    result = forecast(frame, horizon=12, **QUICK)
    assert "trend" not in "".join(result.account)
    assert result.skill.loc["ensemble", "rmse"] < 1.05 * result.skill.loc["damped persistence", "rmse"]


@pytest.mark.parametrize("later", [0.6, 1, 1.6])
def test_intervals_cover_nine_in_ten_even_if_the_errors_change(later):
    result = forecast(monthly(2000, scale=np.where(np.arange(2000) < 1500, 1, later)), horizon=4, **QUICK)
    coverage, held_out = by_lead(result, "coverage")["ensemble"], result.held_out
    assert coverage.between(0.86, 0.94).all()
    assert held_out["observed"].between(held_out["low"], held_out["high"]).mean() == pytest.approx(
        coverage[4]
    )
    assert (result.future["high"] - result.future["low"])[0] == pytest.approx(2 * 1.645 * later, rel=0.25)


def test_intervals_widen_in_a_flood():
    flow = np.exp(lfilter([0.3], [1, -0.9], np.random.default_rng(0).normal(size=6000)))
    held_out = forecast(pd.DataFrame({"y": flow}), **QUICK).held_out
    inside = held_out["observed"].between(held_out["low"], held_out["high"])
    assert inside.groupby(pd.qcut(held_out["predicted"], 3), observed=True).mean().between(0.84, 0.96).all()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(2, 700), st.integers(0, 9), st.floats(0, 1))
def test_no_width_depends_on_an_error_that_was_not_yet_known(rows, lead, where):
    errors, offsets = np.random.default_rng(rows).normal(size=(rows, 1)), np.tile([-1.0, 1], (rows, 1, 1))
    changed, known = errors.copy(), int(where * rows) + max(lead, 1)
    changed[int(where * rows) :] = 99
    first, second = (adapt(own, offsets, np.array([lead])) for own in (errors, changed))
    np.testing.assert_array_equal(first[:known], second[:known])


def test_a_season_is_forecast_at_every_lead_from_the_months_before_it():
    result = forecast(monthly(3000), target="y", horizon=5, season="DJF", baseline_rows=0)
    assert result.future["time"].dt.month.tolist() == [1, 2]
    assert set(result.held_out["time"].dt.month) == {12, 1, 2}
    rmse = by_lead(result, "rmse")
    np.testing.assert_allclose(rmse["ensemble"], rmse["damped persistence"], rtol=0.03)
    assert rmse["ensemble"][1] == pytest.approx(1, abs=0.1)


def test_an_earlier_forecast_stands_in_where_a_feature_ends_early(driven):
    frame = driven(2000)
    frame.loc[1999, "b"] = np.nan
    result = forecast(frame, features="lags", horizon=3, **QUICK)
    assert result.to_frame()["lead"][-3:-1].tolist() == [2, 3]
    assert result.future["predicted"].notna().tolist() == [True, True, False]


def test_classes_have_a_probability_at_every_lead(weather, tmp_path):
    result = forecast(weather, target="sky", horizon=2, baseline_rows=0)
    accuracy = by_lead(result, "accuracy")["ensemble"]
    assert accuracy[1] > 0.95 and accuracy[2] < 0.5
    np.testing.assert_allclose(result.future.filter(like="p(").sum(axis=1), [1, 1])
    assert len(result.plot().axes) == 3
    result.save(tmp_path / "sky.html")
    assert "p(rain)" in (tmp_path / "sky.html").read_text()


def test_the_figure_shows_the_plume_and_the_skill():
    result = forecast(monthly(), horizon=6, **QUICK)
    plume, rmse, correlation, coverage = result.plot().axes
    lines = {line.get_label(): line.get_ydata() for line in plume.lines}
    np.testing.assert_array_equal(lines["forecast"][-6:], result.future["predicted"])
    np.testing.assert_array_equal(lines["observed"][-9:-6], monthly()["y"][-3:])
    assert plume.collections[0].get_paths()[0].vertices[:, 1].max() == result.future["high"].max()
    for axes, measure in ((rmse, "rmse"), (correlation, "correlation"), (coverage, "coverage")):
        np.testing.assert_array_equal(axes.lines[0].get_ydata(), by_lead(result, measure)["ensemble"])


@pytest.mark.parametrize("more", ["--horizon 3", "--holdout 0", "--features columns"])
def test_the_command_writes_every_kind_of_file(climate, more, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    climate.rename(columns={"y": "$<y>^$"}).to_csv("in.csv")
    outputs = "-o f.csv -o f.json -o f.svg -o f.html -o f.safetensors"
    assert main(f"forecast in.csv --target $<y>^$ --models linear {more} {outputs}".split()) == 0
    table = pd.read_csv("f.csv")
    assert (table["low"] < table["predicted"]).all() and (table["predicted"] < table["high"]).all()
    assert "Forecast of $&lt;y&gt;^$" in (tmp_path / "f.svg").read_text()
    assert "<y>" not in (tmp_path / "f.html").read_text()
