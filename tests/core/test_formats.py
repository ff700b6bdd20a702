"""Files of every format, made by formats/make.py, still open."""

import re
import zipfile
from pathlib import Path

import pytest
import xarray as xr

import causaldask as cd
from tests.core.formats import make
from tests.core.support import METHODS

FORMATS = Path(__file__).parent / "formats"


def assert_is_the_simulated_graph(result):
    truth = cd.simulate("var", variables=3, links=2, rows=1, seed=1).truth.set_index(["cause", "effect"])
    assert result.edges.set_index(["cause", "effect"])["lag"].to_dict() == truth["lag"].to_dict()
    assert result.inputs == [] and not re.search(r"""["' ]/\w""", str(result.dataset.attrs))


@pytest.mark.parametrize("method", METHODS)
def test_a_result_of_format_1_keeps_all_that_it_held(method):
    path = FORMATS / f"result-1-{method}.nc"
    cd.load(path).save("again.nc")
    result, stored = cd.load("again.nc"), xr.load_dataset(path)
    xr.testing.assert_equal(result.dataset[list(stored)], stored)
    assert result.hidden.empty and set(result.edges["kind"]) == {"linear"}
    assert list(result.ranking["reason"] == "kept") == list(result.ranking["kept"])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("method", METHODS)
def test_a_result_opens(method, version):
    result = cd.load(FORMATS / f"result-{version}-{method}.nc")
    assert_is_the_simulated_graph(result)
    assert result.settings["method"] == method and result.history().shape[1] == 2


def unpacked(version):
    with zipfile.ZipFile(FORMATS / f"store-{version}.zip") as archive:
        archive.extractall("store")
    return cd.list_store("store")


@pytest.mark.parametrize(("version", "methods"), [(1, "auto paper auto"), (2, "auto paper auto auto")])
def test_a_store_reassembles(version, methods):
    inventory = unpacked(version)
    results = [cd.assemble("store", run=name) for name in inventory.runs["run"]]
    assert [result.settings["method"] for result in results] == methods.split()
    assert not inventory.unused
    for name, result in zip(inventory.runs["run"], results, strict=True):
        assert_is_the_simulated_graph(result)
        assert_is_the_simulated_graph(cd.assemble("store", run=name, learners="granger,pcmci"))


def test_a_store_of_format_2_keeps_gaps_and_a_users_votes():
    *_, gappy, joined = unpacked(2).runs["run"]
    assert any(line.startswith("missing values") for line in cd.assemble("store", run=gappy).account)
    assert cd.assemble("store", run=gappy, start=400).dataset.sizes["partition"] == 2
    assert cd.assemble("store", run=joined).edges["mine"].tolist() == [True, False]
    alone = cd.assemble("store", run=joined, learners="mine").edges
    assert alone[["cause", "effect", "lag"]].to_numpy().tolist() == [["x1", "x2", 2]]


def test_only_missing_fixtures_are_made(tmp_path):
    make.main(tmp_path)
    first, *others = sorted(tmp_path.iterdir())
    assert all((FORMATS / path.name).exists() for path in (first, *others))
    first.unlink()
    for path in others:
        path.write_text("released")
    make.main(tmp_path)
    assert_is_the_simulated_graph(cd.load(first))
    assert [path.read_text() for path in others] == ["released"] * 2
