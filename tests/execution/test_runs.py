"""The record of a run, and a store that outlives its format."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import causaldask as cd
from causaldask.discovery.options import DiscoverOptions
from causaldask.execution.graph import Keep
from causaldask.execution.runs import Run
from causaldask.execution.store import RunStore


@dataclass
class Total:
    value: float


def add_up(run, values):
    graph = run.graph()
    source = graph.source("read", lambda: np.asarray(values), stamp=None)
    keep = Keep(Total, "total")
    return graph, graph.task("add", lambda array: Total(float(array.sum())), source, settings=(), keep=keep)


def finished(store, data, values, **other_data):
    run = Run("study", data, DiscoverOptions(store=store, max_lag=2), [], **other_data)
    assert run.compute(*add_up(run, values)) == [Total(sum(values))]
    return run.record(account=["added"], settings={"method": "paper"}, stored={"cuts": [1]}, unit="m")


def test_a_run_is_listed_with_its_entries_and_attributes(tmp_path):
    attributes = finished(tmp_path, "a b.csv", [1, 2], driver="nino34", given=[])
    assert attributes["command"] == "causaldask study 'a b.csv' --max-lag 2 --driver nino34"
    assert (attributes["settings"]["method"], attributes["account"]) == ("paper", ["added"])
    store = RunStore.open(tmp_path)
    [run] = store.runs().values()
    assert (run["kind"], run["cuts"], run["attributes"]["unit"]) == ("study", [1], "m")
    assert store.get(run["entries"]["total"], Total) == Total(3)


@pytest.mark.parametrize(("driver", "runs"), [("nino34", 1), (np.zeros(3), 2)])
def test_only_a_run_on_the_same_files_replaces_another(tmp_path, driver, runs):
    for values in ([1, 2], [1, 2, 3]):
        command = finished(tmp_path, "a.csv", values, driver=driver)["command"]
    assert len(RunStore.open(tmp_path).runs()) == runs
    assert runs == 1 or command == "causaldask.study('a.csv', driver=driver, max_lag=2)"


def test_a_delayed_run_is_listed_when_it_is_computed(tmp_path):
    run = Run("study", "a.csv", DiscoverOptions(store=tmp_path), [])
    graph, total = add_up(run, [4, 5])
    delayed = run.delayed(graph, lambda run, total: run.record(total=total.value), total)
    assert not run.store.runs()
    assert delayed.compute()["total"] == 9
    assert [list(listed["entries"]) for listed in run.store.runs().values()] == [["total"]]


def test_a_store_of_format_1_takes_new_runs_and_keeps_its_own(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "core/formats/store-1.zip") as archive:
        archive.extractall(tmp_path)
    before = RunStore.open(tmp_path).runs()
    assert json.loads((tmp_path / "store.json").read_text()) == {"format": 1}
    finished(tmp_path, "a.csv", [1, 2])
    assert json.loads((tmp_path / "store.json").read_text()) == {"format": 2}
    after = RunStore.open(tmp_path).runs()
    assert [run["format"] for run in after.values()] == [1] * len(before) + [2]
    assert {name: after[name] for name in before} == before
    assert not cd.prune_store(tmp_path).unused
