"""A new graph from a store, without the data; and a store's housekeeping."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from tests.core.support import LONG, METHODS, PLANTED, assert_same, chain, members, monthly, pairs, write

SHARED = [{}, {"heuristic": "weighted"}, {"heuristic": "top-half"}, {"learners": [cd.Granger(), "dbn"]}]
CHANGES = {
    "paper": [*SHARED, {"threshold": 0.1}, {"order": "algorithm-first"}],
    "auto": [*SHARED, {"alpha": 0.001}, {"alpha": 0.3}],
}


def stored_then_deleted(frame, **options):
    path = write(frame, Path("data.zarr"))
    result = cd.discover(path, store="store", **options)
    shutil.rmtree(path)
    return result


@pytest.mark.parametrize(("method", "rows"), [("paper", 1800), ("auto", 1800), ("auto", LONG)])
def test_assembling_equals_a_fresh_run(method, rows):
    frame = chain(rows)
    options = {"method": method, "partitions": 6, "forbidden": "c->a", "required": "z->a"}
    stored_then_deleted(frame, **options)
    for change in CHANGES[method]:
        assembled, fresh = cd.assemble("store", **change), cd.discover(frame, **options | change)
        assert_same(assembled, fresh)
        assert assembled.settings == fresh.settings


@pytest.mark.parametrize(
    ("start", "end"),
    [(1921, 1980), ("1915-06", "1990-02-10"), (pd.Timestamp("1921"), "1980-12"), ("19210101", "198012")],
)
def test_a_time_window_of_the_papers_method_equals_a_fresh_run(start, end):
    frame, options = monthly(chain(1200)), {"method": "paper", "block_size": "20Y"}
    stored_then_deleted(frame, **options)
    assert_same(cd.assemble("store", start=start, end=end), cd.discover(frame["1921":"1980"], **options))


@pytest.mark.parametrize("rows", [3000, 72_000])
def test_a_time_window_of_the_default_method_sees_only_its_rows(rows):
    frame, half = chain(rows), rows // 2
    frame.loc[half:, "c"] = chain(rows, 1)["a"]
    stored_then_deleted(frame, partitions=6, max_lag=2)
    for limit, expected in [({"end": half - 1}, PLANTED), ({"start": half}, {("a", "b")})]:
        assembled, fresh = cd.assemble("store", **limit), cd.discover(frame, max_lag=2, **limit)
        assert pairs(assembled) == pairs(fresh) == expected
        np.testing.assert_allclose(assembled.edges["strength"], fresh.edges["strength"], atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_a_run_on_members_in_a_window_reassembles(method):
    first = cd.discover(members(6, 300), method=method, window=200, store="store")
    assert_same(cd.assemble("store"), first)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("paper", {"alpha": 0.01}, "alpha shaped this run's ballots"),
        ("auto", {"threshold": 0.7}, "belongs to the majority vote"),
        ("paper", {"learners": "grainger"}, "did you mean 'granger'"),
        ("paper", {"start": "soon"}, "cannot read the time"),
        ("auto", {"start": 1, "end": 10}, "no whole partition"),
        ("auto", {"run": "other"}, "no discovery 'other'"),
        ("auto", {"max_lag": 2}, "no option 'max_lag'"),
    ],
)
def test_what_cannot_be_assembled_is_refused(method, options, message):
    cd.discover(chain(300), method=method, store="store")
    with pytest.raises(cd.InputError, match=message):
        cd.assemble("store", **options)


@pytest.mark.parametrize("method", METHODS)
def test_the_command_line_assembles_and_its_command_repeats(method, run):
    frame = chain(1200)
    stored_then_deleted(frame, method=method, partitions=4, heuristic="top-half")
    shown = run("assemble store --heuristic equal --learners granger,dbn --history -o first.nc")
    first = cd.load("first.nc")
    assert_same(first, cd.discover(frame, method=method, partitions=4, learners="granger,dbn"))
    assert "4: 900" in shown.out and "assembled from run" in shown.err
    cd.discover(chain(100, seed=1), store="store")
    run(f"{first.command} -o second.nc")
    assert_same(cd.load("second.nc"), first)


def test_list_prune_and_forget(run):
    options = {"method": "paper", "learners": "granger", "block_size": 300, "store": "store"}
    cd.discover(write(chain(1000), Path("data.nc")), **options)
    grown = cd.discover(write(chain(1200), Path("data.nc")), **options)
    cd.discover("data.nc", store="store")
    Path("store/entries/notes.txt").write_text("mine")

    # The grown run replaced the first, and no longer needs that one's last block: its facts and ballot.
    inventory = cd.list_store("store")
    paper, auto = inventory.runs["run"]
    assert inventory.runs["entries"][0] == 4 * 2 and inventory.runs["command"][0] == grown.command
    assert len(inventory.unused) == 2
    assert "Unused entries: 2" in run("store store").out and all(map(Path.exists, inventory.unused))
    assert "Deleted entries: 2" in run("store store --prune").out and not any(
        map(Path.exists, inventory.unused)
    )

    assert "has no run 'other'" in run(f"store store --forget {paper},other", status=2).err
    run(f"store store --forget {auto}")
    assert_same(cd.assemble("store"), grown)
    assert len(cd.prune_store("store", forget=paper).unused) == 8
    assert sorted(path.name for path in Path("store").rglob("*.*")) == ["notes.txt", "store.json"]
    assert not any(Path("store/stamps").iterdir())
    assert "no finished discovery" in run("assemble store", status=2).err


@pytest.mark.parametrize("content", ["{", "{}", "[]"])
def test_nothing_is_pruned_while_a_runs_record_is_damaged(content, run):
    cd.discover(chain(300), store="store")
    next(Path("store/runs").iterdir()).write_text(content)
    assert "is damaged" in run("store store --prune", status=2).err
    assert any(Path("store/entries").iterdir())
