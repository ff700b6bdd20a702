import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import causaldask as cd
from causaldask.execution.store import RunStore
from causaldask.forecasting import saving
from causaldask.forecasting.result import load_forecast
from causaldask.forecasting.study import forecast
from causaldask.forecasting.tasks import training

MIXED = {"target": "y", "features": "lags", "models": "linear,network,forest,tree", "block_size": 300}


@pytest.fixture
def trained(monkeypatch):
    """The rows of each model that is trained."""
    rows, train = [], training.train
    monkeypatch.setattr(
        training,
        "train",
        lambda kind, x, *rest, **more: rows.append(len(x.x)) or train(kind, x, *rest, **more),
    )
    return rows


@pytest.fixture(scope="module")
def saved(driven, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "models.safetensors"
    forecast(driven(1600), heuristic="equal", **MIXED).save(path)
    return path


def test_another_heuristic_trains_nothing(driven, trained, tmp_path):
    first = forecast(driven(1600), store=tmp_path, **MIXED)
    assert len(trained) == 5
    second = forecast(driven(1600), store=tmp_path, heuristic="equal", **MIXED)
    assert len(trained) == 5
    pd.testing.assert_frame_equal(second.held_out, first.assemble("equal").held_out)


def test_new_and_rewritten_rows_train_only_their_own_blocks(driven, trained, tmp_path):
    frame, file, options = driven(2000), tmp_path / "data.csv", MIXED | {"baseline_rows": 0}
    edited = frame.copy()
    edited.loc[450, "y"] = 3
    for table, new_models in [(frame[:1600], 4), (frame, 1), (edited, 1)]:
        table.to_csv(file, index=False)
        trained.clear()
        grown = forecast(file, store=tmp_path / "store", **options)
        assert len(trained) == new_models
        pd.testing.assert_frame_equal(grown.held_out, forecast(file, **options).held_out)


def test_a_long_record_with_a_cycle_keeps_its_models_as_it_grows(driven, trained, tmp_path):
    frame = driven(104_000)[["a", "y"]].set_index(pd.date_range("2000", periods=104_000, freq="h"))
    frame["y"] += 5 * np.sin(2 * np.pi * frame.index.hour / 24)
    options = MIXED | {"models": "linear", "block_size": 25_000, "baseline_rows": 0, "store": tmp_path}
    forecast(frame[:100_000], **options)
    assert "daily cycle" in "".join(forecast(frame, **options).account)
    assert trained[3:] == [28_000]


def test_the_run_lists_every_entry_and_mends_a_damaged_one(driven, tmp_path):
    options = MIXED | {"features": "parents", "store": tmp_path}
    first = forecast(driven(1600), **options)
    runs = RunStore.open(tmp_path).runs().values()
    assert list(runs)[-1]["attributes"]["command"].startswith("causaldask.forecast(")
    assert {key for run in runs for key in run["entries"].values()} == {
        file.name for file in tmp_path.glob("entries/*")
    }
    for file in tmp_path.glob("entries/*"):
        file.write_bytes(file.read_bytes()[:-9])
    pd.testing.assert_frame_equal(forecast(driven(1600), **options).held_out, first.held_out)


@pytest.mark.parametrize("name", ["climate", "weather"])
def test_loaded_models_predict_new_data_as_they_did_the_held_out_rows(name, request, tmp_path):
    frame = request.getfixturevalue(name)
    result = forecast(frame, **MIXED | {"target": "y" if name == "climate" else "sky", "horizon": 2})
    result.save(tmp_path / "models.safetensors")
    loaded = load_forecast(tmp_path / "models.safetensors")
    assert repr(loaded) == repr(result)
    for heuristic in ("equal", "top-half"):
        again = loaded.assemble(heuristic).predict(frame[-100:].iloc[:, ::-1])
        own = result.assemble(heuristic)
        expected = pd.concat([own.held_out[-96:], own.future])[again.columns].drop(columns="observed")
        # The held-out intervals were still learning from their misses. New data get the future's.
        expected.iloc[:96, expected.columns.isin(["low", "high"])] = again[4:100].filter(["low", "high"])
        assert again["predicted"][:4].isna().all()
        pd.testing.assert_frame_equal(
            again[4:].drop(columns="observed").reset_index(drop=True),
            expected.reset_index(drop=True),
            check_dtype=False,
            atol=1e-5,
        )


def test_data_that_do_not_fit_the_models_are_refused(climate):
    result = forecast(climate, target="y", features="lags", models="linear")
    for data, message in [
        (climate.drop(columns="a"), "need 'a'"),
        (climate.set_index(pd.date_range("2000", periods=1200)), "steps of 1 month"),
        (climate.reset_index(drop=True), "steps of 1 month"),
        (climate[:2], "look back over 3 rows"),
    ]:
        with pytest.raises(cd.InputError, match=message):
            result.predict(data)


def test_processes_give_the_same_forecast_as_threads(weather, tmp_path):
    weather.to_csv(file := tmp_path / "weather.csv", index=False)
    options = MIXED | {"target": "sky", "features": "parents"}
    local = forecast(file, **options)
    with cd.cluster(workers=1) as client:
        remote, predicted = forecast(file, **options), local.predict(file)
        ran = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"predict", "train-forest"} <= set(ran)
    pd.testing.assert_frame_equal(remote.held_out, local.held_out, atol=1e-5)
    pd.testing.assert_frame_equal(predicted, local.predict(file), atol=1e-5)


def test_a_pickle_is_refused_unopened(tmp_path):
    class Leaves:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "m.safetensors").write_bytes(pickle.dumps(Leaves()))
    with pytest.raises(cd.InputError, match="not a saved forecast"):
        load_forecast(tmp_path / "m.safetensors")
    assert not (tmp_path / "ran").exists()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(where=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_any_damage_is_noticed(saved, where, cut):
    content, damaged = bytearray(saved.read_bytes()), saved.with_name("damaged.safetensors")
    at = int(where**3 * len(content))
    content[at] ^= 0x10
    damaged.write_bytes(content[:at] if cut else content)
    with pytest.raises(cd.InputError):
        load_forecast(damaged)


def rewritten(saved, name, change):
    """A file whose checksum is right, as another program might write it."""
    arrays = safetensors.numpy.load_file(saved)
    del arrays["checksum"]
    arrays[name] = np.array(change(arrays[name]))
    safetensors.numpy.save_file(arrays | {"checksum": saving._checksum(arrays)}, saved.with_name("other"))
    return saved.with_name("other")


def with_lag(description, lag):
    described = json.loads(description.tobytes())
    described["design"]["features"][0][1] = lag
    return np.frombuffer(json.dumps(described).encode(), np.uint8)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("model2.trees.children", lambda array: array + 10**6),
        ("model2.trees.children", lambda array: array.astype(float)),
        ("model2.trees.feature", lambda array: array - 1),
        ("model3.trees.depth", lambda _: 10**12),
        ("model3.trees.values", lambda array: array[1:]),
        ("model1.focus", lambda array: array + 99),
        ("model1.share", lambda array: array.repeat(2)),
        ("model0.quantiles.knots", lambda array: array[:, 1:]),
        ("widening", lambda array: array[1:]),
        ("model1.layers.widths", lambda array: array * 1000),
        ("model0.inputs.spread", lambda array: array[1:]),
        ("model0.anchors", lambda _: [99]),
        ("normal.coefficients", lambda array: array[:, :2]),
        ("description", lambda array: array[:-5]),
        ("description", lambda array: with_lag(array, -4)),
        ("description", lambda array: with_lag(array, 10**15)),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(saved, driven, name, change):
    assert len(load_forecast(rewritten(saved, name, lambda array: array)).predict(driven(50))) == 51
    with pytest.raises(cd.InputError):
        load_forecast(rewritten(saved, name, change)).predict(driven(50))


def test_a_file_of_format_1_still_predicts_the_same():
    models = load_forecast(Path(__file__).with_name("format-1.safetensors"))
    months = pd.date_range("2000-01", periods=4, freq="MS")
    predicted = models.predict(pd.DataFrame({"a": [1.0, -2, 3, 0], "y": [310.0, 311, 305, 300]}, months))
    np.testing.assert_allclose(
        predicted["predicted"], [np.nan, 314.45351, 304.29645, 302.86571, 294.24732], rtol=1e-6
    )


def test_files_of_format_1_keep_their_one_lead_and_their_classes(tmp_path):
    warming = load_forecast(Path(__file__).with_name("format-1-warming.safetensors"))
    warming.save(tmp_path / "again.safetensors")
    years = pd.DataFrame({"y": [30.0, 31, 29, 33]}, pd.date_range("2000", periods=4, freq="YS"))
    for models in (warming, cd.load(tmp_path / "again.safetensors")):
        predicted = models.predict(years)
        np.testing.assert_allclose(predicted["predicted"][3:], [np.nan, 30.306941, 30.894835], rtol=1e-6)
        assert "low" not in predicted and set(models.skill_by_lead["lead"]) == {2} and len(models.future) == 2

    sky = load_forecast(Path(__file__).with_name("format-1-classes.safetensors"))
    days = pd.DataFrame(
        {"p": [0, 0, -1, 0.45], "y": ["sun"] * 3 + ["rain"]}, pd.date_range("2000", periods=4)
    )
    assert sky.predict(days)["predicted"][-2:].tolist() == ["rain", "cloud"]


def test_a_file_of_format_2_still_predicts_the_same():
    models, ends = (
        load_forecast(Path(__file__).with_name("format-2.safetensors")),
        ["predicted", "low", "high"],
    )
    months = pd.date_range("2000-01", periods=8, freq="MS")
    predicted = models.predict(pd.DataFrame({"a": np.cos(np.arange(8)), "y": np.arange(8.0)}, months))
    expected = [[1.29266, -0.721154, 4.453828], [-0.695285, -3.353767, 3.072427]]
    np.testing.assert_allclose(predicted[ends][-2:], expected, atol=1e-5)
    np.testing.assert_allclose(models.future[ends].iloc[0], [2.245166, 0.231352, 5.406334], atol=1e-5)
    np.testing.assert_allclose(models.skill_by_lead["rmse"][:2], [1.219671, 1.628325], atol=1e-5)


def test_a_later_format_asks_for_an_upgrade(saved):
    with pytest.raises(cd.InputError, match="format 3: upgrade"):
        load_forecast(rewritten(saved, "causaldask_forecast_format", lambda version: version + 1))
