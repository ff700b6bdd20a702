"""Data go in, and each input or member gets its own graph."""

import shlex

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import causaldask as cd
from causaldask.cli import main


def ensemble(slopes, rows=600, step="MS", seed=0):
    """In each member, x drives y by its slope, and y drives z."""
    x, y, z = np.random.default_rng(seed).standard_normal((3, len(slopes), rows))
    x = lfilter([1], [1, -0.6], x)
    y = lfilter([1], [1, -0.4], y + np.array(slopes)[:, None] * np.roll(x, 1, axis=1))
    values = {"x": x, "y": y, "z": z - 0.4 * np.roll(y, 2, axis=1)}
    coordinates = {
        "member": [f"r{at + 1}" for at in range(len(slopes))],
        "time": pd.date_range("1950", periods=rows, freq=step),
    }
    return xr.Dataset({name: (("member", "time"), own) for name, own in values.items()}, coordinates)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_member_gets_the_graph_that_it_would_get_alone():
    data = ensemble([0.5, 0.5, -0.5, 0.2])
    comparison = cd.compare(data.chunk(member=2), max_lag=3)
    assert list(comparison.table["opposite"]) == [0, 1, 0]
    assert comparison.links.query("differs and cause == 'x' and effect == 'y' and lag == 1")[
        "graph"
    ].tolist() == ["r3", "r4"]
    alone = cd.discover(data.sel(member="r3", drop=True), max_lag=3)
    pd.testing.assert_frame_equal(comparison.results["r3"].links, alone.links)


def test_the_command_runs_each_file_and_can_be_repeated(capsys):
    data = ensemble([0.5, 0.5, -0.5])
    for name, member in zip(["era5", "good", "bad"], data["member"].values, strict=True):
        data.sel(member=member, drop=True).to_netcdf(f"{name}.nc")
    cd.discover("era5.nc", max_lag=3).save("known.nc")
    outputs = ["-o", "skill.csv", "-o", "skill.png", "-o", "all.nc", "-o", "report.html", "--kind", "skill"]
    assert not main(
        ["compare", "obs=known.nc", "good.nc", "bad.nc", "--max-lag", "3", "--save-graphs", "found", *outputs]
    )
    assert pd.read_csv("skill.csv").set_index("graph")["recall"].to_dict() == {"good": 1, "bad": 0.5}
    printed = capsys.readouterr().out
    assert "2 graphs against obs" in printed
    assert cd.load("found/bad.nc").edges.query("cause == 'x'")["sign"].item() == -1
    assert not main(shlex.split(cd.load("all.nc").command)[1:])
    assert capsys.readouterr().out == printed
    assert main(["compare", "era5.nc", "good.nc", "--save-graphs", "."]) == 2
    assert "overwrite the input" in capsys.readouterr().err


def test_a_cluster_and_a_store_give_the_same():
    inputs = {"a": ensemble([0.5, 0.5]), "b": ensemble([-0.5], seed=1)}
    here = cd.compare(inputs, each="member", max_lag=3)
    there = cd.compare(inputs, each="member", max_lag=3, workers=1, store="runs")
    assert list(here.results) == ["a r1", "a r2", "b"]
    pd.testing.assert_frame_equal(there.links, here.links)
    inventory = cd.list_store("runs")
    assert len(inventory.runs) == 4 and not inventory.unused


def test_strengths_of_one_system_differ_only_by_chance():
    data = ensemble([0.4] * 60, rows=400)
    results = list(cd.compare(data, max_lag=2).results.values())
    links = pd.concat(cd.compare(results[at : at + 2]).links for at in range(0, len(results), 2))
    p_values = links["p_value"].dropna()
    assert len(p_values) >= 60 and (p_values < 0.05).mean() < 0.15 and 0.35 < p_values.mean() < 0.65


def test_records_with_different_steps_are_refused():
    with pytest.raises(cd.InputError, match="steps of 1 day but monthly of 1 month"):
        cd.compare({"monthly": ensemble([0.5]), "daily": ensemble([0.5], step="D")}, max_lag=2)
