"""The forms of a graph, bad input, files, figures and the command."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.causal_effects.options import KINDS
from causaldask.cli import main
from tests.effects.systems import CHAIN, chain, pair

FRAME = chain(800)
TABLE = pd.DataFrame(CHAIN, columns=["cause", "effect", "lag"])


def test_every_form_of_a_graph_gives_the_same_effects(tmp_path):
    marks = np.full((3, 3, 2), "", "U3")
    marks[[0, 0, 0, 1], [0, 1, 2, 2], 1] = "-->"
    (tmp_path / "graph.csv").write_text(
        "\ufeffCause; Effect; Lag\r\nx; x; 1\r\nx;m;1\r\nx;y;1.0\r\nm;y;1\r\n;;\r\n", "utf-8"
    )
    backwards = {"graph": marks[::-1, ::-1], "var_names": ["y", "m", "x"]}
    parents = {0: [(0, -1)], 1: [(0, -1)], 2: [(0, -1), (1, -1)]}
    expected = cd.effects(FRAME, graph=CHAIN).table
    for graph in (TABLE, tmp_path / "graph.csv", marks, marks != "", backwards, parents):
        pd.testing.assert_frame_equal(cd.effects(FRAME, graph=graph).table, expected)


def test_a_result_or_its_file_stands_for_discovery(tmp_path):
    result = cd.discover(FRAME, max_lag=2)
    result.save(tmp_path / "graph.nc")
    expected = cd.effects(FRAME, max_lag=2).table
    for graph in (result, tmp_path / "graph.nc"):
        pd.testing.assert_frame_equal(cd.effects(FRAME, graph=graph, max_lag=2).table, expected)


def test_a_table_without_self_links_gets_them_from_the_data():
    assert pair(cd.effects(FRAME, graph=CHAIN[1:]), "x", "m")["total"][2] == pytest.approx(0.3, abs=0.06)
    assert pair(cd.effects(FRAME, graph=CHAIN[1:], doubt=False), "x", "m")["total"][2] == 0


def test_which_rows_the_table_has():
    def rows(**options):
        return cd.effects(FRAME, graph=CHAIN, horizon=0, **options).table.eval("cause + effect").tolist()

    assert rows() == ["xm", "xy", "mx", "my", "yx", "ym"]
    assert (rows(cause="m"), rows(effect="M", cause=["x", "y"])) == (["mx", "my"], ["xm", "ym"])
    assert rows(cause="x", effect="x") == ["xx"]


@pytest.mark.parametrize("graph", [None, [], CHAIN, [("flat", "y", 1), ("twin", "y", 1), ("x", "y", 1)]])
def test_constant_and_repeated_variables_spoil_nothing(graph):
    found = cd.effects(FRAME.assign(flat=3.0, twin=2 * FRAME["x"]), graph=graph, horizon=2)
    flat = found.table.eval("cause == 'flat' or effect == 'flat'")
    assert found.table["total"][flat].isna().all() and found.table[~flat].notna().all(axis=None)
    assert found.table[["low", "high"]].abs().max(axis=None) < 2.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cause": "xx"}, "no variable 'xx'; did you mean 'x'"),
        ({"effect": "y", "through": "y"}, "not the effect itself"),
        ({"horizon": -1}, "horizon must be"),
        ({"horizon": 10**9}, "lower horizon"),
        ({"push": 0}, "other than 0"),
        ({"targets": "y"}, "give effect"),
        ({"graph": [("x", "y")]}, "cause, effect, lag"),
        ({"graph": [("x", "y", -1)]}, "lag must be"),
        ({"graph": [("x", "y", 10**9)]}, "needs at least"),
        ({"graph": [("x", "q", 1)]}, "'q', which the data lack"),
        ({"graph": [("x", "y", 0), ("y", "m", 0), ("m", "x", 0)]}, "back to the start"),
        ({"graph": TABLE[["cause", "effect"]]}, "needs the columns"),
        ({"graph": np.zeros((2, 2, 2))}, "3 variables need"),
        ({"graph": np.full((3, 3, 1), "=>")}, "the mark '=>'"),
        ({"graph": {0: [(1, 1)]}}, "-lag"),
        ({"graph": [("x", "y", 3)], "max_lag": 2}, "but max_lag is 2"),
        ({"graph": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.effects(FRAME, **options)


@pytest.mark.parametrize("suffix", [".nc", ".zarr"])
@pytest.mark.parametrize("graph", [CHAIN, {}])
def test_a_saved_result_opens_whole(tmp_path, suffix, graph):
    found = cd.effects(FRAME, graph=graph, through="m")
    found.save(tmp_path / f"effects{suffix}")
    opened = cd.load(tmp_path / f"effects{suffix}")
    xr.testing.assert_equal(opened.dataset, found.dataset)
    assert repr(opened) == repr(found)


def test_the_first_format_opens():
    opened = cd.load(Path(__file__).with_name("format-1.nc"))
    assert opened.table["total"][1] == pytest.approx(0.3, abs=0.06) and len(opened.paths) == 4


def test_figures_draw_the_table():
    found = cd.effects(FRAME, graph=CHAIN, cause="x", effect="y", through="m")
    curves, paths = found.plot().axes
    np.testing.assert_array_equal(curves.lines[0].get_ydata(), found.table["total"])
    np.testing.assert_array_equal(curves.lines[1].get_ydata(), found.table["mediated"])
    coefficient = found.paths.query("cause == 'm'")["coefficient"].item()
    assert f"{coefficient:+.2g} (1)" in [text.get_text() for text in paths.texts]
    assert all(found.plot(kind).axes for kind in KINDS)


def test_names_stay_text_in_a_report(tmp_path):
    name = "<b>$\\bad{$"
    cd.effects(FRAME.rename(columns={"x": name}), cause=[name], effect="y").save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>$" not in page and "Paths" in page and "Sustained effects" in page


def test_the_command_writes_what_python_gives_and_spares_the_graph(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("data.csv", index=False)
    TABLE.to_csv("graph.csv", index=False)
    words = ["effects", "data.csv", "--graph", "graph.csv", "--cause", "x", "--effect", "y", "--push", "-2"]
    assert not main([*words, "-o", "effects.csv", "-o", "paths.svg", "--kind", "paths"])
    assert "y moves most at lag 1" in capsys.readouterr().out
    expected = cd.effects(FRAME, graph=CHAIN, cause="x", effect="y").table["total"] * -2
    np.testing.assert_allclose(pd.read_csv("effects.csv")["total"], expected, atol=1e-9)
    assert main([*words, "-o", "graph.csv"])
    pd.testing.assert_frame_equal(pd.read_csv("graph.csv"), TABLE)


def test_the_workflow_finds_what_its_example_holds(tmp_path, monkeypatch):
    script = Path(cd.__file__).parents[1] / "workflows" / "enso_effects.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script.name])
    table = runpy.run_path(str(script))["result"].table
    assert table["total"][2] == pytest.approx(0.05 + 0.6 * 0.04, abs=0.015)
    assert table["mediated"][2] == pytest.approx(0.6 * 0.04, abs=0.01)
