"""Each script in workflows/ finds what its small data hold."""

import re
import runpy
import sys

import pytest

import causaldask as cd
from tests.docs.pages import ROOT


@pytest.fixture
def run(monkeypatch, capsys):
    def printed(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        names = runpy.run_path(str(ROOT / "workflows" / name), run_name="__main__")
        return names.get("result"), capsys.readouterr().out

    return printed


def lags(result):
    return {(edge.cause, edge.effect): edge.lag for edge in result.edges.itertuples()}


def test_index_study(run):
    run("index_study.py")
    assert lags(cd.load("indices.nc")) == {("nino34", "indian"): 2}


def test_ensemble_members(run):
    result, _ = run("ensemble_members.py")
    assert lags(result) == {("wind", "sst"): 1, ("sst", "rain"): 2}
    assert result.dataset.sizes["partition"] == 6


def test_teleconnection_map(run):
    found = run("teleconnection_map.py")[0].dataset
    indian = found.sel(lat=slice(-25, 5), lon=slice(50, 100))
    assert indian["link"].all() and (indian["lag"] == 2).all()
    assert found["link"].sum() < 1.2 * indian["link"].size


def test_real_data(run):
    assert lags(run("real_data.py")[0])["consumption", "investment"] == 1


def test_paper_accuracy(run):
    _, printed = run("paper_accuracy.py", "--rows", "30000", "--partitions", "5")
    assert re.findall(r"Two-phase +(\d+) +0 +0", printed) == ["0", "0"]


def test_block_experiment(run):
    _, printed = run("block_experiment.py", "--quick")
    assert re.search(r"Did H3 beat H1 and H2\? at \d of 3 block sizes", printed)


def test_model_evaluation(run):
    links = run("model_evaluation.py")[0].links.query(
        "cause == 'pacific' and effect == 'indian' and lag == 2"
    )
    assert list(links["status"]) == ["matched", "matched", "missing", "opposite"]
    assert list(links["differs"]) == [False, True, True, True]
