import runpy
from pathlib import Path

import pandas as pd
import pytest

from causaldask import InputError
from causaldask.cli import main
from causaldask.forecasting.study import forecast
from causaldask.forecasting.tuning import tune

QUICK = {"target": "y", "features": "lags", "max_lag": 2, "models": "linear,tree"}


def run(words):
    return main(words.split())


def test_train_save_and_predict(weather, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    weather.to_csv("weather.csv", index=False)
    assert run("forecast weather.csv --target sky --models tree -o p.csv -o m.safetensors") == 0
    assert "persistence" in capsys.readouterr().out
    assert run("forecast weather.csv --load m.safetensors --start 2004-06 -o new.csv") == 0
    own, new = pd.read_csv("p.csv"), pd.read_csv("new.csv")
    assert set(own["predicted"]) == {"rain", "'=cloud", "soleil d'été"}
    assert len(own) == 376 and pd.isna(own["observed"].iloc[-1])
    assert (
        new[["time", "predicted"]][-99:].values.tolist() == own[["time", "predicted"]][-99:].values.tolist()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("forecast data.csv --target y -o data.csv", "overwrite the input"),
        ("tune *.csv --target y -o data.csv", "overwrite the input"),
        ("forecast data.csv --target y -o models.pkl", "must end in"),
        ("forecast data.csv --load data.csv", "not a saved forecast"),
        ("forecast data.csv --load absent.safetensors", "no file"),
        ("forecast data.csv --load m.safetensors --horizon 2", "is for training"),
        ("tune data.csv --target y --block-sizes 100,huge", "block_sizes must be"),
        ("tune data.csv --target y --holdout 0", "above 0"),
    ],
)
def test_bad_commands_exit_with_2(driven, words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    driven(200).to_csv("data.csv", index=False)
    assert run(words) == 2
    assert message in capsys.readouterr().err
    assert len(pd.read_csv("data.csv")) == 200


def test_each_row_of_a_sweep_is_the_forecast_with_those_settings(climate):
    sweep = tune(climate, block_sizes=[100, "12kB", "40Y"], **QUICK)
    assert sweep.blocks.groupby("block_size", sort=False).size().to_dict() == {"100": 9, "12kB": 3, "40Y": 2}
    assert len(sweep.table) == 9
    for row in sweep.table[::4].itertuples():
        skill = forecast(climate, block_size=row.block_size, heuristic=row.heuristic, **QUICK).skill
        assert row.rmse == skill.loc["ensemble", "rmse"]
        assert sweep.references.loc["forest", "rmse"] == skill.loc["forest", "rmse"]
    chosen = forecast(climate, **QUICK, **sweep.recommended)
    assert chosen.skill.loc["ensemble", "rmse"] <= 1.005 * sweep.table["rmse"].min()
    assert sweep.correlation > 0.5


def test_tune_writes_its_table_and_figure(driven, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    driven(1000).rename(columns={"y": "$y^$"}).to_csv("data.csv", index=False)
    assert run("tune data.csv --target $y^$ --models linear --heuristics h3,h2 -o t.csv -o t.svg") == 0
    assert "--block-size" in capsys.readouterr().out
    assert pd.read_csv("t.csv")["block_size"].unique().tolist() == [128, 256, 1024]
    assert "Held-out RMSE of $y^$" in (tmp_path / "t.svg").read_text()


def test_tune_needs_held_out_values(driven):
    frame = driven(400)
    frame.loc[300:, "y"] = None
    with pytest.raises(InputError, match="no held-out row"):
        tune(frame, **QUICK)


def test_the_usual_sizes_each_give_another_number_of_blocks(driven):
    counts = tune(driven(372), **QUICK).blocks.groupby("block_size").size()
    assert len(counts) > 1 and counts.is_unique


def test_the_workflow_forecasts_from_a_precursor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["enso_forecast.py"])
    names = runpy.run_path(str(Path(__file__).parents[2] / "workflows" / "enso_forecast.py"))
    rmse = names["result"].skill_by_lead.set_index(["lead", "predictor"])["rmse"]
    assert 130 <= names["found"].precursors["lon"][0] <= 160
    assert rmse[3, "ensemble"] < 0.75 * rmse[3, "damped persistence"]
