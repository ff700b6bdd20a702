"""Resuming from a run store, and never from a stale or damaged entry."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import numpy as np
import pytest
import safetensors.numpy
from dask.callbacks import Callback

import causaldask as cd
from causaldask.ensemble.ballot import Ballot, Total
from causaldask.execution.store import RunStore
from tests.core.support import LONG, METHODS, assert_same, chain, counting, monthly, pairs, write

cases = pytest.mark.parametrize(("method", "rows"), [("paper", 1200), ("auto", 1200), ("auto", LONG)])


def entries():
    return sorted(Path("store/entries").iterdir())


@pytest.fixture
def discover(method, rows, tmp_path):
    path = write(chain(rows), tmp_path / "data.zarr")
    return lambda **options: cd.discover(path, method=method, partitions=4, **options)


@cases
def test_a_repeated_run_reads_and_computes_nothing(discover):
    discover(store="store")
    with counting() as work:
        again = discover(store="store")
    assert not work.reads and not work.stored
    assert_same(again, discover())


@cases
def test_an_interrupted_run_resumes(discover):
    def interrupt(*_):
        if len(entries()) >= 2:
            raise KeyboardInterrupt

    with dask.config.set(scheduler="sync"), Callback(posttask=interrupt), pytest.raises(KeyboardInterrupt):
        discover(store="store")
    assert cd.list_store("store").runs.empty
    with counting() as work:
        resumed = discover(store="store")
    assert len(work.stored) == len(entries()) - 2
    assert_same(resumed, discover())


@cases
@pytest.mark.parametrize("damage", ["emptied", "cut", "flipped", "swapped", "deleted"])
def test_a_damaged_entry_is_recomputed(discover, damage):
    first = discover(store="store")
    [run] = RunStore.open("store").runs().values()
    votes = [key for label, key in sorted(run["entries"].items()) if label != "preprocessor"]
    victim, other = (Path("store/entries", key) for key in (votes[-1], votes[0]))
    content = victim.read_bytes()
    flipped = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    spoilt = {"cut": content[:-50], "flipped": flipped, "swapped": other.read_bytes()}
    victim.unlink() if damage == "deleted" else victim.write_bytes(spoilt.get(damage, b""))
    with pytest.raises(cd.InputError, match="repeat the run to mend it"):
        cd.assemble("store")
    with counting() as work:
        assert_same(discover(store="store"), first)
    assert work.stored == [victim.name]


@cases
def test_entries_are_plain_arrays_and_damaged_stamps_do_no_harm(discover):
    first = discover(store="store")
    for entry in entries():
        arrays = safetensors.numpy.load(entry.read_bytes()[:-4])
        assert arrays and all(array.dtype.kind in "biuf" for array in arrays.values())
    for stamp in Path("store/stamps").iterdir():
        stamp.write_bytes(b"0" * 44)
    assert_same(discover(store="store"), first)


def test_an_entry_of_another_layout_counts_as_absent():
    store, ballot = RunStore.create("store"), Ballot.blank((2, 2, 2), "né")
    store.put("key", ballot)
    assert store.get("key", Ballot).reason == "né" and store.get("key", Total) is None


@cases
def test_runs_share_a_store_at_the_same_time(discover):
    lags = [2, 3, 2, 3]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda lag: discover(store="store", max_lag=lag), lags))
    for lag, result in zip(lags, results, strict=True):
        assert_same(result, discover(max_lag=lag))
    assert len(cd.list_store("store").runs) == 2


CHANGES = [
    {"max_lag": 1},
    {"alpha": 0.4},
    {"alpha": 0.001},
    {"partitions": 3},
    {"variables": "c,b,a"},
    {"start": "1920"},
    {"season": "DJF"},
    {"anomalies": True},
    {"anomalies": False},
    {"resample": "3M"},
    {"missing": [0.125]},
    {"targets": "c"},
    {"forbidden": "a->b"},
    {"required": "z->a"},
    {"same_step": False},
    {"heuristic": "top-half"},
    {"learners": "granger"},
    {"learners": "dbn:bins=3", "max_lag": 1},
    {"learners": "dbn:bins=4", "max_lag": 1},
    {"learners": "pcmci-rcot", "max_lag": 1, "variables": "a,b", "seed": 1},
    {"learners": "pcmci-rcot", "max_lag": 1, "variables": "a,b", "seed": 2},
]


@pytest.mark.parametrize("method", METHODS)
def test_changed_settings_never_meet_a_stale_entry(method, tmp_path):
    frame = monthly(chain(1200))
    frame["z"] += 3 * np.cos(np.arange(1200) * np.pi / 6)
    frame.iloc[5::40, 0] = 0.125
    path = write(frame, tmp_path / "data.nc")
    for change in [{}, *CHANGES]:
        options = {"method": method, "partitions": 2} | change
        assert_same(cd.discover(path, store="store", **options), cd.discover(path, **options))


@pytest.mark.parametrize("method", METHODS)
def test_the_same_values_at_other_dates_are_other_data(method):
    frame, options = monthly(chain(1200)), {"method": method, "season": "JJA"}
    cd.discover(frame, store="store", **options)
    later = frame.shift(5, freq="MS")
    assert_same(cd.discover(later, store="store", **options), cd.discover(later, **options))


def test_an_edited_learner_votes_afresh(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for verdict, count in [(True, 12), (False, 0)]:
        Path("edited.py").write_text(
            "import numpy as np, causaldask as cd\n"
            "class Mine:\n"
            f"    def learn(self, partition): return cd.Evidence(np.full((4, 4, 4), {verdict}))\n"
        )
        assert (
            len(pairs(cd.discover(chain(100), method="paper", learners="edited.Mine", store="store")))
            == count
        )
        del sys.modules["edited"]


def test_the_papers_choice_of_test_is_a_run_of_its_own(tmp_path):
    path = write(chain(300), tmp_path / "data.nc")
    for learners in (None, "granger,pcmci,dbn"):
        cd.discover(path, method="paper", learners=learners, store="store")
    inventory = cd.list_store("store")
    assert len(inventory.runs) == 2 and not inventory.unused


@pytest.mark.parametrize(
    ("store", "message"),
    [
        ("notes.txt", "is a file"),
        ("notes.txt/store", "cannot make the store"),
        (".", "holds other files"),
        ("diary", "holds other files"),
        ("data.zarr/store", "inside the input"),
        ("newer", "upgrade causaldask"),
        ("foreign", "not a run store"),
    ],
)
def test_a_folder_that_is_no_store_is_left_alone(store, message, tmp_path):
    write(chain(100), tmp_path / "data.zarr")
    files = {"notes.txt": "", "diary/entries/monday": "", "newer/store.json": {"format": 3}}
    for name, content in (files | {"foreign/store.json": ["apples"]}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(json.dumps(content))
    before = set(tmp_path.rglob("*"))
    with pytest.raises(cd.InputError, match=message):
        cd.discover("data.zarr", store=store)
    assert set(tmp_path.rglob("*")) == before
