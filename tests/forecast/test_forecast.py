import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression

from causaldask import InputError
from causaldask.execution.store import as_arrays
from causaldask.forecasting.study import forecast

LINEAR = {"target": "y", "models": "linear", "baseline_rows": 0}


def learned(result):
    """All that training gave."""
    models = [{k: v for k, v in as_arrays(m).items() if k != "seconds"} for m in result.ensemble.models]
    return result.features, result.ensemble.design.key, models


def test_it_finds_the_parents_and_reaches_the_noise(driven):
    result = forecast(driven(4000), target="y")
    rmse = result.skill["rmse"]
    assert {("a", 1), ("b", 2)} <= set(result.features) and len(result.features) <= 3
    assert list(rmse.index) == ["ensemble", "persistence", "damped persistence", "forest", "climatology"]
    assert rmse["ensemble"] == pytest.approx(1, abs=0.05)
    assert rmse["ensemble"] < rmse["forest"] < rmse["climatology"] < rmse["persistence"]


def test_a_parent_that_is_still_unknown_gives_way_to_its_own(driven):
    result = forecast(driven(4000), horizon=2, **LINEAR)
    assert {("b", 2), ("c", 2)} <= set(result.features)
    assert min(lag for _, lag in result.features) == 2
    assert result.skill.loc["ensemble", "rmse"] == pytest.approx(2**0.5, abs=0.07)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(horizon=st.integers(1, 4), max_lag=st.integers(1, 2), holdout=st.sampled_from([0.1, 0.25]))
def test_one_linear_block_is_near_least_squares_at_every_lead(horizon, max_lag, holdout):
    frame = pd.DataFrame(
        lfilter([1], [1, -1.6, 0.7], np.random.default_rng(0).normal(size=(4000, 2)), axis=0),
        columns=["a", "y"],
    )
    result = forecast(frame, features="lags", horizon=horizon, max_lag=max_lag, holdout=holdout, **LINEAR)
    x, cut = np.hstack([frame.shift(lag) for lag in range(max_lag)]), round(4000 * (1 - holdout))
    skill = result.skill_by_lead.query("predictor == 'ensemble'").set_index("lead")
    for lead in range(1, horizon + 1):
        fitted = LinearRegression().fit(x[2 : cut - lead], frame["y"][2 + lead : cut])
        expected, observed = fitted.predict(x[cut - lead : -lead]), frame["y"][cut:]
        assert result.future["predicted"][lead - 1] == pytest.approx(fitted.predict(x[-1:])[0], abs=0.3)
        assert skill["rmse"][lead] == pytest.approx(np.sqrt(np.mean((observed - expected) ** 2)), rel=5e-3)
        assert skill["correlation"][lead] == pytest.approx(np.corrcoef(observed, expected)[0, 1], abs=5e-3)
    assert list(result.future["row"]) == list(range(4000, 4000 + horizon))
    assert list(result.held_out["row"]) == list(range(cut, 4000))
    np.testing.assert_allclose(result.held_out["persistence"], frame["y"].shift(horizon)[cut:])
    assert result.skill.loc["ensemble", "rmse"] == pytest.approx(skill["rmse"][horizon])


def test_cycles_and_trends_run_on_past_the_training_part(climate):
    result = forecast(climate, target="y")
    assert result.skill.loc["ensemble", "rmse"] < 1.15
    assert result.future["time"].tolist() == [pd.Timestamp("2001-01-01")]


@pytest.mark.parametrize("models", ["best", "forest"])
def test_warming_that_speeds_up_is_followed(models):
    years = np.arange(240)
    warmth = 20 * (years / 240) ** 4 + 0.3 * np.random.default_rng(0).normal(size=240)
    series = pd.Series(warmth, pd.date_range("1860", periods=240, freq="YS"))
    rmse = forecast(series, models=models).skill["rmse"]
    assert rmse["ensemble"] < 1.25 * rmse["persistence"] < rmse["climatology"] / 5


@pytest.mark.parametrize("holdout", [0, 0.25])
def test_the_future_starts_after_the_last_value_of_a_padded_file(climate, holdout):
    climate.iloc[-7:] = -99.99
    result = forecast(climate, horizon=2, holdout=holdout, features="lags", **LINEAR)
    assert result.future["time"].dt.month.tolist() == [6, 7]
    assert result.future["predicted"].notna().all() and result.held_out["observed"].notna().all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("dated", [True, False])
def test_a_random_walk_is_predicted_about_as_well_as_by_persistence(driven, seed, dated):
    walks = driven(2000, seed)[["b", "z"]].cumsum()
    walks = walks.set_index(pd.date_range("2000", periods=2000)) if dated else walks
    rmse = forecast(walks, target="z", baseline_rows=0).skill["rmse"]
    assert rmse["ensemble"] < 1.02 * rmse["persistence"]


@pytest.mark.parametrize("features", ["parents", "lags", "columns"])
def test_nothing_held_out_reaches_training(climate, features):
    changed = climate.copy()
    changed.iloc[900:] = 50 * changed.iloc[900:].to_numpy()[::-1, ::-1]
    changed.iloc[901:, 3] = 100 * changed["z"].to_numpy()[900:-1]
    changed.iloc[950::2, 1] = np.nan
    options = {
        "target": "y",
        "features": features,
        "models": "linear,network,forest,tree",
        "block_size": "18Y",
    }
    first, second = forecast(climate, **options), forecast(changed, **options)
    np.testing.assert_equal(learned(first), learned(second))
    assert sorted(first.blocks["model"]) == ["forest", "linear", "network", "tree"]
    assert second.skill.loc["ensemble", "rmse"] > 10 * first.skill.loc["ensemble", "rmse"]


def test_no_prediction_depends_on_its_own_step_or_a_later_one(climate):
    changed = climate.copy()
    changed.iloc[1000:] += 7
    first, second = (forecast(frame, target="y", horizon=3).held_out for frame in (climate, changed))
    pd.testing.assert_frame_equal(first[:103].drop(columns="observed"), second[:103].drop(columns="observed"))
    assert first["forest"][103] != second["forest"][103]


def test_the_heuristics_weigh_the_models_as_the_paper_says(driven):
    frame = driven(4000)
    frame.loc[:999, "y"] = 9 * frame["z"]
    result = forecast(frame, features="lags", block_size=750, heuristic="h1", **LINEAR)
    errors = result.blocks["cv_rmse"]
    np.testing.assert_allclose(result.blocks["weight"], (errors.sum() - errors) / errors.sum() / 3)
    assert result.assemble("top-half").blocks["weight"].tolist() == [0, 0, 0.5, 0.5]
    assert result.heuristics["rmse"].is_monotonic_decreasing
    fresh = forecast(frame, features="lags", block_size=750, heuristic="equal", **LINEAR)
    pd.testing.assert_frame_equal(result.assemble("equal").held_out, fresh.held_out)


def test_a_stuck_sensor_does_not_win_by_its_perfect_score(driven):
    frame = driven(4000)
    frame.loc[:749, "y"] = 3.3
    result = forecast(frame, features="lags", block_size=750, **LINEAR)
    assert result.blocks["weight"].iloc[0] == 0
    assert result.skill.loc["ensemble", "rmse"] < 1.1


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_text_labels_are_classes(weather, form, tmp_path):
    data = weather if form == "frame" else tmp_path / f"weather.{form}"
    if form != "frame":
        getattr(weather, f"to_{form}")(data, index=False)
    result = forecast(data, target="sky", variables=["pressure", "wind"] if form == "csv" else None)
    held_out = result.held_out
    assert ("pressure", 1) in result.features
    assert held_out["observed"].tolist() == weather["sky"][1125:].tolist()
    assert held_out["persistence"].tolist() == weather["sky"][1124:-1].tolist()
    assert (held_out["predicted"] == held_out["observed"]).mean() == result.skill["accuracy"].iloc[0] > 0.97
    np.testing.assert_allclose(
        held_out[["p(=cloud)", "p(rain)", "p(soleil d'été)"]].sum(axis=1), 1, rtol=1e-5
    )


def test_a_class_that_only_the_held_out_part_has_changes_no_model(weather):
    changed = weather.copy()
    changed.loc[1400:, "sky"] = "!hail"
    options = {"target": "sky", "features": "lags", "models": "linear,tree,network", "block_size": 375}
    first, second = forecast(weather, **options), forecast(changed, **options)
    np.testing.assert_equal(learned(first), learned(second))
    assert second.held_out["observed"].iloc[-1] == "!hail"
    assert second.skill["accuracy"].iloc[0] <= 275 / 375


def test_numbers_are_classes_when_asked_or_when_only_zero_and_one(driven):
    frame = driven(800)
    options = {"target": "y", "features": "lags", "models": "linear"}
    assert "p(1)" in forecast(frame.assign(y=frame["y"] > 0), **options).future
    graded = frame.assign(y=np.digitize(frame["y"], [-1, 1]) * 5)
    assert "accuracy" not in forecast(graded, **options).skill
    assert set(forecast(graded, classes=True, **options).held_out["predicted"]) == {0, 5, 10}


def test_a_table_sorted_by_its_class_is_shuffled():
    kinds = np.repeat([0, 1, 2], 60)
    size, shape = np.random.default_rng(0).normal(size=(2, 180))
    table = pd.DataFrame({"size": size + 6 * kinds, "shape": shape, "kind": np.array(list("xyz"))[kinds]})
    result = forecast(table, target="kind", features="columns")
    assert result.skill.loc["ensemble", "accuracy"] > 0.95
    assert result.held_out["observed"].tolist() == table["kind"][result.held_out["row"]].tolist()
    assert result.predict(table[["shape", "size"]][-1:])["predicted"].tolist() == ["z"]


def test_a_table_whose_dates_repeat_is_taken_row_by_row(driven):
    table = driven(400).assign(date=np.repeat(pd.date_range("2020", periods=40), 10))
    result = forecast(table.assign(y=table["a"] - 2 * table["z"]), features="columns", **LINEAR)
    assert result.skill.loc["ensemble", "rmse"] < 1e-3
    assert result.future.empty and "persistence" not in result.skill.index


def test_gaps_and_flags_are_never_learned_or_filled(driven):
    frame = driven(3000)
    frame.loc[::50, "a"] = -999
    frame.loc[:599, "y"], frame.loc[100:, "z"], frame.loc[2999, "a"] = np.nan, np.nan, -999
    result = forecast(frame, target="y", features="lags", max_lag=2, models="linear", block_size=500)
    assert result.skill.loc["ensemble", "rmse"] < 1.1
    assert "z" not in dict(result.features) and result.blocks["start"].iloc[0] == "500"
    assert set(result.held_out.query("predicted != predicted")["row"] % 50) == {1, 2}
    assert result.future["predicted"].isna().all()
    assert "no prediction for 1 future step" in "".join(result.account)


def test_members_share_blocks_and_no_lag_joins_two(driven):
    values = {name: (("member", "time"), c.to_numpy().reshape(40, 100)) for name, c in driven(4000).items()}
    result = forecast(
        xr.Dataset(values, {"time": np.arange(100)}), features="lags", block_size=1500, **LINEAR
    )
    assert result.blocks["rows"].tolist() == [20 * 72, 20 * 72]
    assert len(result.future) == result.future["member"].nunique() == 40
    assert result.skill.loc["ensemble", "rmse"] < 1.1


def test_a_season_limits_the_samples_and_a_window_the_blocks(climate):
    result = forecast(climate, features="lags", season="DJF", block_size="25Y", window="30Y", **LINEAR)
    assert result.blocks[["start", "rows"]].values.tolist() == [["1926-01", 75], ["1951-01", 75]]
    assert set(result.held_out["time"].dt.month) == {12, 1, 2}


def test_one_variable_and_no_holdout(climate):
    result = forecast(climate["y"], holdout=0, horizon=12)
    assert result.skill.empty and result.held_out.empty and result.blocks["end"].tolist() == ["2000-12"]
    months = np.arange(1200, 1212)
    expected = 280 + 10 * np.cos(2 * np.pi * months / 12) + 0.02 * months
    np.testing.assert_allclose(result.future["predicted"], expected, atol=1)
    assert "Beyond the record" in repr(result)


def test_a_bounded_baseline_says_so(driven):
    options = {"target": "y", "features": "lags", "models": "linear"}
    assert "of the 750 training rows" in forecast(driven(1000), baseline_rows=200, **options).account[-1]
    assert "and all training rows" in forecast(driven(1000), baseline_rows="all", **options).account[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "say what to predict"),
        ({"target": "Y"}, "did you mean 'y'"),
        ({"models": "svm"}, "some of best, linear"),
        ({"models": "tree=0"}, "not all zero"),
        ({"holdout": 25}, "a share from 0"),
        ({"holdout": 0.99}, "3 rows would be left"),
        ({"horizon": 10**9}, "lower holdout, horizon"),
        ({"features": "columns", "horizon": 2}, "own row"),
        ({"where": "a > 0"}, "cannot know in advance"),
        ({"block_size": 5}, "larger block size"),
        ({"block_size": "1Y"}, "no dates"),
        ({"classes": True}, "too many for classes"),
        ({"baseline_rows": "some"}, "or 'all'"),
    ],
)
def test_bad_input_names_its_cause(driven, options, message):
    with pytest.raises(InputError, match=message):
        forecast(driven(300), **{"target": "y", "features": "lags"} | options)
