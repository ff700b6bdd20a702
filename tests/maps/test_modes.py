"""Planted modes and planted links."""

import numpy as np
import pytest
import xarray as xr
from statsmodels.multivariate.factor_rotation import rotate_factors

import causaldask as cd
from causaldask.cli import main
from causaldask.spatial.modes.rotation import varimax
from tests.maps.fields import as_field, with_modes

PLAIN = {"method": "paper", "learners": ["pcmci"], "partitions": 1, "alpha": 0.001}
LINKS = {("mode1", "mode2", 1, 1), ("mode2", "mode3", 2, -1)}


def links(modes):
    return {(e.cause, e.effect, e.lag, np.sign(e.strength)) for e in modes.result.edges.itertuples()}


def test_recovers_patterns_series_and_links():
    field, blobs, series = with_modes()
    found = cd.modes(field, modes=3, **PLAIN)
    for mode in range(3):
        np.testing.assert_allclose(found.patterns[mode], blobs[mode] * series[:, mode].std(), atol=0.12)
        assert np.corrcoef(found.series[:, mode], series[:, mode])[0, 1] > 0.97
    assert links(found) == LINKS
    np.testing.assert_array_equal(found.series["time"], field["time"])
    assert "5°N 180°" in repr(found)


def test_spare_modes_leave_the_true_ones_alone():
    assert links(cd.modes(with_modes()[0], modes=6, **PLAIN)) == LINKS


def test_varimax_matches_statsmodels():
    random = np.random.default_rng(0)
    loadings = random.standard_normal((200, 4)) ** 3 @ np.linalg.qr(random.standard_normal((4, 4)))[0] / 10
    match = varimax(loadings).T @ rotate_factors(loadings, "varimax")[1]
    np.testing.assert_allclose(np.abs(match).max(axis=0), 1, atol=1e-6)


def test_a_grid_of_many_cells():
    field = with_modes(steps=60)[0].isel(lat=np.arange(360) // 30, lon=np.arange(360) // 15)
    field = field.assign_coords(lat=np.linspace(-55, 55, 360), lon=np.arange(360))
    assert cd.modes(field, modes=3, anomalies=False, **PLAIN).explained.sum() > 0.7


def test_spans_the_exact_area_weighted_eofs():
    random = np.random.default_rng(0)
    values = (random.standard_normal((300, 288)) / np.arange(1, 289)) @ random.standard_normal((288, 288))
    field = as_field(values.reshape(300, 12, 24), latitudes=(-82.5, 82.5))
    root = np.repeat(np.sqrt(np.cos(np.radians(field.lat.values))), 24)
    u, s, vt = np.linalg.svd((values - values.mean(axis=0)) * root, full_matrices=False)
    found = cd.modes(field, modes=5, anomalies=False, **PLAIN)
    rebuilt = found.series.values @ found.patterns.values.reshape(5, -1) * root
    np.testing.assert_allclose(rebuilt, u[:, :5] * s[:5] @ vt[:5], atol=1e-4)
    assert found.explained.sum() == pytest.approx((s[:5] ** 2).sum() / (s**2).sum())


def test_land_gaps_members_and_another_calendar(tmp_path):
    field = xr.concat([with_modes(seed, 240)[0] for seed in range(3)], "member")
    field["time"] = xr.date_range("0001-01", periods=240, freq="MS", calendar="noleap", use_cftime=True)
    field[..., 0, :] = np.nan
    field[1, 50:55] = np.nan
    found = cd.modes(field.where(np.random.default_rng(0).random(field.shape) > 0.01), modes=3, **PLAIN)
    assert links(found) == LINKS
    assert found.patterns[:, 0].isnull().all() and found.patterns[:, 1:].notnull().all()
    assert found.series.isnull().sum() == found.series[1, 50:55].isnull().sum() == 15
    found.save(tmp_path / "modes.nc")
    saved = xr.load_dataset(tmp_path / "modes.nc", decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))
    assert saved["time"].dt.year.values[[0, -1]].tolist() == [1, 20]


def test_a_season_picks_the_patterns():
    field, blobs, _ = with_modes()
    summer = field.time.dt.month.isin([6, 7, 8]).values
    field[summer, 0, 5] += 100 * np.random.default_rng(0).standard_normal(summer.sum())
    assert cd.modes(field, modes=3, **PLAIN).patterns[0].values.argmax() == 5
    assert cd.modes(field, modes=3, season="DJF", **PLAIN).patterns[0].values.argmax() == blobs[0].argmax()


def test_the_command_saves_modes_graph_and_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with_modes()[0].to_netcdf("sst.nc")
    words = "modes sst.nc --modes 3 --method paper --learners pcmci --partitions 1 --alpha 0.001"
    assert main(f"{words} -o modes.nc -o modes.svg -o edges.csv".split()) == 0
    assert "mode3" in capsys.readouterr().out
    result = cd.load("modes.nc")
    assert len(result.edges) == 2 and result.command.startswith("causaldask modes sst.nc")
    assert result.dataset["pattern"].attrs["units"] == "K"
    assert "mode1,mode2" in (tmp_path / "edges.csv").read_text()
    assert ">mode2<" in (tmp_path / "modes.svg").read_text()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda field: field[:, :2, :2], {"modes": 5}, "hold only 4 independent patterns"),
        (lambda field: field * np.nan, {}, "hold only 0"),
        (lambda field: field, {"modes": 1}, "at least 2"),
        (lambda field: field, {"modes": 999}, "at most 200"),
        (lambda field: field, {"targets": "mode11"}, "mode11"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.modes(change(with_modes()[0]), **PLAIN | options)


@pytest.mark.parametrize("seed", range(3))
def test_a_cycle_and_trend_too_faint_for_one_cell_link_no_modes(seed):
    random, months = np.random.default_rng(seed), np.arange(480)
    patches = np.repeat(0.15 * random.standard_normal((480, 1, 3)), 20, axis=2)
    shared = 0.4 * months / 480 + 0.15 * np.sin(months * np.pi / 6)
    field = as_field(random.standard_normal((480, 20, 60)) + patches + shared[:, None, None])
    found = cd.modes(field, modes=3)
    assert links(found) == set() and found.result.undirected.empty


@pytest.fixture(scope="module")
def reference():
    return cd.modes(with_modes()[0], modes=3, **PLAIN)


def test_a_field_on_its_own_patterns_gives_its_own_modes(reference):
    again = cd.modes(with_modes()[0], reference, **PLAIN)
    for name in ("pattern", "series", "explained"):
        xr.testing.assert_allclose(again.dataset[name], reference.dataset[name], atol=1e-4)


@pytest.mark.parametrize("lines", [8, 31])
def test_a_model_on_another_grid_shares_the_reference_s_nodes(reference, lines, tmp_path, monkeypatch):
    """In the model the third blob is by far the strongest, so its own modes come in another order."""
    monkeypatch.chdir(tmp_path)
    model, blobs, series = with_modes(seed=1)
    model += 3 * series[:, 2, None, None] * blobs[2]
    model = model.pad(lon=(0, 1), mode="wrap").assign_coords(lon=np.arange(-180, 181, 15))
    model = model.interp(lat=np.linspace(54, -54, lines), lon=np.linspace(-180, 179, 2 * lines))
    model.assign_coords(lon=model.lon % 360).sortby("lon").to_netcdf("model.nc")
    reference.save("reference.nc")
    words = (
        "modes model.nc --patterns reference.nc --method paper --learners pcmci --partitions 1 --alpha 0.001"
    )
    assert main(f"{words} -o model_modes.nc".split()) == 0
    found = cd.load("model_modes.nc")
    for mode in range(3):
        assert np.corrcoef(found.series[:, mode], series[:, mode])[0, 1] > 0.95
    assert links(found) >= LINKS and found.explained.values.argmax() == 2
    assert "--patterns reference.nc" in found.command
    with pytest.raises(cd.InputError, match="input"):
        found.save("reference.nc")


def test_named_patterns_in_a_bare_array():
    field, blobs, _ = with_modes()
    patterns = xr.DataArray(blobs, {"name": ["a", "b", "c"], "lat": field.lat, "lon": field.lon})
    assert {link[:2] for link in links(cd.modes(field, patterns, **PLAIN))} == {("a", "b"), ("b", "c")}
    assert cd.modes(field, patterns, modes=2, **PLAIN).variables == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda patterns: patterns, {"region": "20S-20N,150E-150W"}, "of the pattern mode2 lies"),
        (lambda patterns: patterns, {"modes": 4}, "there are 3 patterns"),
        (lambda patterns: patterns[[0, 1, 0]], {}, "a sum of the others"),
        (lambda patterns: patterns.values, {}, "patterns must be"),
        (lambda patterns: "absent.nc", {}, "does not exist"),
    ],
)
def test_patterns_that_cannot_be_used_are_refused(reference, change, options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.modes(with_modes()[0], change(reference.patterns), **PLAIN | options)


def test_the_figure_names_the_season_and_period():
    figure = cd.modes(with_modes()[0], modes=3, season="DJF", start="1970", **PLAIN).plot()
    assert "DJF, 1970-01 to 2009-12" in [text.get_text() for text in figure.texts]
