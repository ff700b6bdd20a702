"""What kind each edge is, hidden drivers and reasons, from the Dataset to every table, file and hand-off."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from causaldask.ensemble.findings import Reason
from tests.outputs.cases import numbered, of_every_kind, planted, varied


def test_the_edges_say_their_kind_sign_and_time():
    edges = of_every_kind().edges.set_index("cause")
    assert edges[["kind", "sign"]].T.to_dict("list") == {
        "sst": ["curve", -1],
        "rain": ["varying", 0],
        "wind": ["variance", 0],
        "ice": ["interaction", 0],
        "snow": ["spread", 1],
    }
    assert edges["when"]["rain"] == "positive in DJF, negative in JJA"
    assert set(edges["direction"]) == {0.9} and set(edges["frequency"]) == {0.85}
    assert "frequency" not in varied(numbered(3)).ranking


def test_the_ranking_gives_reasons_and_ends_with_what_could_not_be_tested():
    result = planted(
        list("abc"), [(0, 1, 1, 0.5, 1)], reasons=[(1, 0, Reason.UNTESTED), (2, 0, Reason.RULED_OUT)]
    )
    result.dataset["score"].values[1:, 0] = np.nan
    ranking = result.ranking
    assert list(ranking["reason"]) == ["kept", *["not significant"] * 3, "untested"]
    assert ranking["score"].is_monotonic_decreasing and list(ranking["kept"]) == [True] + [False] * 4


def test_hidden_drivers_weights_and_power():
    result = of_every_kind()
    rows = [["hidden 1", "sst", 0, 0.4], ["hidden 1", "ice", 2, -0.3], ["hidden 1", "flow", 1, 0.2]]
    assert result.hidden.to_numpy().tolist() == rows
    assert list(result.weights.loc["rain"]) == [0.5, 0.25, 0.25]
    assert "hidden 1  ice       2    -0.300" in result.text()
    assert result.text().endswith("Links weaker than about 0.12 may have been missed.")
    assert list(varied(numbered(3)).hidden) == ["driver", "variable", "lag", "strength"]


def test_an_effect_with_no_one_sign_is_never_shown_as_positive(tmp_path):
    result = of_every_kind()
    lines = {line.split()[0]: line for line in result.text().splitlines()[1:6]}
    assert "-0.500" in lines["sst"] and "±0.300" in lines["rain"] and "+" not in lines["rain"]
    values = result.to_tigramite()["val_matrix"]
    assert (values[0, 1, 1], values[1, 2, 2]) == (-0.5, 0)
    result.save(tmp_path / "graph.graphml")
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert (graph["sst"]["rain"]["sign"], graph["rain"]["wind"]["sign"]) == (-1, 0)
    assert [row["variable"] for row in json.loads(graph.graph["hidden"])] == ["sst", "ice", "flow"]


@pytest.mark.parametrize("suffix", [".nc", ".zarr"])
@pytest.mark.parametrize("make", [of_every_kind, lambda: varied(numbered(3))])
def test_the_details_survive_a_file(make, suffix, tmp_path):
    result = make()
    result.save(tmp_path / f"graph{suffix}")
    again = cd.load(tmp_path / f"graph{suffix}")
    for table in ("edges", "ranking", "hidden", "weights"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(result, table))
    again.save(tmp_path / "again.nc")


@pytest.mark.parametrize("name", ["truth.nc", "truth.csv", None])
def test_an_edge_of_the_opposite_sign_is_no_match(name, tmp_path):
    found = planted(list("abcd"), [(0, 1, 1, 0.52, 1), (1, 2, 1, 0.3, 1), (0, 3, 1, 0.3, 1)])
    truth = planted(list("abcd"), [(0, 1, 1, -0.49, 1), (1, 2, 2, 0.2, 1), (2, 3, 1, 0.3, 1)])
    if name:
        truth.save(tmp_path / name)
    accuracy = found.compare(tmp_path / name if name else truth)
    assert accuracy[:4] == pytest.approx((3, 1 / 3, 1 / 3, 1 / 3))
    assert str(accuracy).splitlines()[1:] == [
        "  missing: c -> d",
        "  extra: a -> d",
        "  opposite sign: a -> b",
    ]
    assert found.compare([("a", "b"), ("b", "c"), ("a", "d")]).shd == 0


def test_a_truth_as_people_type_it():
    result = planted(["Köln", "Bad Tölz"], [(0, 1, 1, 0.5, 1)])
    truth = pd.DataFrame({"Cause": ["KO\N{COMBINING DIAERESIS}LN"], "Effect": ["Bad\N{NO-BREAK SPACE}Tölz "]})
    signs = ["+", "\N{MINUS SIGN}0,5", "negative", "", np.nan]
    assert [result.compare(truth.assign(sign=sign)).shd for sign in signs] == [0, 1, 1, 0, 0]
    with pytest.raises(cd.InputError, match=r"sign of '0\.5-'"):
        result.compare(truth.assign(strength="0.5-"))
