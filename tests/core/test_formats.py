"""Files of format 1, made by formats/make.py, still open."""

import re
import zipfile
from pathlib import Path

import pytest

import causaldask as cd
from tests.core.support import METHODS

FORMATS = Path(__file__).parent / "formats"


def assert_is_the_simulated_graph(result):
    truth = cd.simulate("var", variables=3, links=2, rows=1, seed=1).truth.set_index(["cause", "effect"])
    assert result.edges.set_index(["cause", "effect"])["lag"].to_dict() == truth["lag"].to_dict()
    assert result.inputs == [] and not re.search(r"""["' ]/\w""", str(result.dataset.attrs))


@pytest.mark.parametrize("method", METHODS)
def test_a_result_opens(method):
    result = cd.load(FORMATS / f"result-1-{method}.nc")
    assert_is_the_simulated_graph(result)
    assert result.settings["method"] == method and result.history().shape[1] == 2


def test_a_store_reassembles():
    with zipfile.ZipFile(FORMATS / "store-1.zip") as archive:
        archive.extractall("store")
    inventory = cd.list_store("store")
    results = [cd.assemble("store", run=name) for name in inventory.runs["run"]]
    assert [result.settings["method"] for result in results] == ["auto", "paper", "auto"]
    assert not inventory.unused
    for name, result in zip(inventory.runs["run"], results, strict=True):
        assert_is_the_simulated_graph(result)
        assert_is_the_simulated_graph(cd.assemble("store", run=name, learners="granger,pcmci"))
