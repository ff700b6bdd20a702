"""A result's files, tables and comparisons."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.files import atomic
from tests.core.support import METHODS, PLANTED, chain, monthly, vote, write

NAMES = [["a", "b", "c", "z"], ["=1+1", "SST/°C 海", 'x, "y"', "nan"], ["-1", "@cause", "NA", "1"]]


def discovered(names=NAMES[0], **options):
    return cd.discover(monthly(chain(900)).set_axis(names, axis=1), alpha=0.001, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("method", "names"), list(zip([*METHODS, "auto"], NAMES, strict=True)))
@pytest.mark.parametrize("path", ["graph.nc", "graph.zarr", "é [1].x.ZARR"])
def test_a_saved_result_comes_back_whole(method, names, path):
    result = discovered(names, method=method, partitions=3)
    vote("y").save(path)
    result.save(path)
    loaded = cd.load(path)
    xr.testing.assert_identical(loaded.dataset, result.dataset)
    for table in ("edges", "links", "ranking", "undirected", "agreement"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(result, table))
    assert repr(loaded) == repr(result) and loaded.variables == names
    loaded.save(path)
    assert [item.name for item in Path().iterdir()] == [path]


def test_an_output_that_is_a_link_keeps_the_format_of_its_name():
    Path("graph.zarr").symlink_to("elsewhere")
    vote("y").save("graph.zarr")
    assert Path("elsewhere/.zgroup").exists()


def test_a_failed_write_leaves_the_old_file():
    Path("edges.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic("edges.csv") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"edges.csv": "old"}


def test_a_folder_of_other_files_is_never_replaced():
    Path("work.zarr").mkdir()
    Path("work.zarr/thesis.txt").touch()
    with pytest.raises(cd.InputError, match="holds other files"):
        vote("y").save("work.zarr")


def test_what_is_no_result_is_refused():
    vote("y").save("cut.nc")
    Path("cut.nc").write_bytes(Path("cut.nc").read_bytes()[:3000])
    vote("y").dataset.assign_attrs(causaldask_format=99).to_netcdf("newer.nc")
    cd.convert(write(chain(50), Path("data.nc")), "converted.zarr")
    messages = {"absent.nc": "does not exist", "cut.nc": "not a readable", ".": "not a readable"}
    messages |= {
        "newer.nc": "upgrade",
        "data.nc": "not a saved result",
        "converted.zarr": "not a saved result",
    }
    for path, message in messages.items():
        with pytest.raises(cd.InputError, match=message):
            cd.load(path)


@pytest.mark.parametrize("names", NAMES)
def test_edge_tables(names):
    result = discovered(names, method="paper")
    result.save("edges.csv")
    result.save("edges.json")
    rows = json.loads(Path("edges.json").read_text())
    assert [(row["cause"], row["effect"], row["lag"]) for row in rows] == [(*names[1:3], 2), (*names[:2], 1)]
    assert rows[0]["low"] is None and rows[0]["granger"] is True
    table = pd.read_csv("edges.csv", keep_default_na=False)
    np.testing.assert_allclose(table["strength"], result.edges["strength"])
    assert not any(name.startswith(tuple("=+-@")) for name in [*table["cause"], *table["effect"]])
    assert result.compare("edges.csv").shd == 0


def test_an_empty_graph_has_empty_tables():
    result = vote("n")
    result.save("edges.csv")
    result.save("edges.json")
    assert Path("edges.json").read_text() == "[]" and list(pd.read_csv("edges.csv")) == list(result.edges)
    assert result.history().empty and "No directed link" in repr(result)


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        (PLANTED, (0, 1, 1, 1)),
        ([("a", "b", 1), ("b", "c", 2), ("a", "a", 1)], (0, 1, 1, 1)),
        ([("a", "b")], (1, 1 / 2, 1, 2 / 3)),
        ([("a", "b"), ("c", "b")], (1, 1 / 2, 1 / 2, 1 / 2)),
        ([("a", "b"), ("b", "a"), ("b", "c"), ("z", "c")], (2, 1, 1 / 2, 2 / 3)),
        (pd.DataFrame({"Effect ": [" b"], "Cause": ["a"]}), (1, 1 / 2, 1, 2 / 3)),
        ([], (2, 0, 1, 0)),
    ],
)
def test_shd_precision_recall_and_f1(truth, expected):
    assert discovered().compare(truth)[:4] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truth", "message"), [([("a", "q")], "lacks: 'q'"), (["ab"], "pairs"), (3, "pairs")]
)
def test_a_truth_that_does_not_fit_is_refused(truth, message):
    with pytest.raises(cd.InputError, match=message):
        discovered().compare(truth)


@pytest.mark.parametrize(
    "text", ["\ufeffCause;Effect\r\na;b\r\n", "sep=,\n# cause and effect, as known\n\neffect, cause\nb, a\n"]
)
def test_a_truth_from_a_spreadsheet(text):
    Path("truth.csv").write_bytes(text.encode())
    accuracy = discovered().compare("truth.csv")
    assert (accuracy.missing, accuracy.extra) == ([], [("b", "c")])


def test_agreement_and_diverse_learners():
    class Keeps:
        def __init__(self, name, *effects):
            self.name, self.effects = name, list(effects)

        def learn(self, partition):
            links = np.zeros((4, 4, 4), bool)
            links[0, self.effects, 1] = True
            return cd.Evidence(links)

    result = discovered(
        learners=[Keeps("all", 1, 2, 3), Keeps("most", 1, 2), Keeps("one", 3)], method="paper"
    )
    np.testing.assert_allclose(result.agreement, [[1, 2 / 3, 1 / 3], [2 / 3, 1, 0], [1 / 3, 0, 1]])
    assert result.diverse_learners(2) == ["all", "one"] and len(result.diverse_learners(9)) == 3
    for refused in (result.diverse_learners, result.history):
        with pytest.raises(cd.InputError, match="at least 1"):
            refused(0)
