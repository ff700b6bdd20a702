"""Nothing is lost and nothing is left behind, on a full disk, without memory, or on SIGTERM."""

import os
import signal
import subprocess
import sys

import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import main
from causaldask.execution import memory
from causaldask.execution.limits import check_memory
from causaldask.files import atomic
from tests.clusters.support import wait_until

resource = pytest.importorskip("resource")
PROGRAM = [sys.executable, "-m", "causaldask"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return cd.simulate("var", tmp_path_factory.mktemp("data") / "data.nc", variables=3, rows=3000).data


@pytest.fixture(scope="module")
def writers(data):
    result = cd.discover(data, method="paper", learners=["granger"])
    return [result.save, lambda path: cd.convert(data, path), lambda path: cd.simulate("var", path, rows=100)]


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("group", [None, "1990"])
def test_another_zarr_tree_is_never_replaced(tmp_path, writers, zarr_format, group):
    archive = tmp_path / "archive.zarr"
    xr.Dataset({"rain": ("time", [1.0, 2.0])}).to_zarr(archive, zarr_format=zarr_format, group=group)
    before = contents(tmp_path)
    for write in writers:
        with pytest.raises(cd.InputError, match=r"archive\.zarr.*other files"):
            write(archive)
    assert contents(tmp_path) == before


def test_our_own_stores_replace_each_other_until_something_is_added(tmp_path, writers):
    path = tmp_path / "ours.zarr"
    for write in [*writers, writers[0]]:
        write(path)
    assert len(cd.load(path).edges)
    xr.Dataset({"rain": ("time", [1.0])}).to_zarr(path, group="mine", zarr_format=2, consolidated=False)
    with pytest.raises(cd.InputError, match="other files"):
        writers[0](path)


def test_a_folder_that_appears_during_the_work_is_spared(tmp_path):
    with pytest.raises(cd.InputError, match="other files"), atomic(tmp_path / "out.zarr") as draft:
        draft.mkdir()
        (tmp_path / "out.zarr" / "theirs").mkdir(parents=True)
    assert [path.name for path in tmp_path.rglob("*")] == ["out.zarr", "theirs"]


@pytest.mark.parametrize("name", ["out.nc", "out.zarr", "out.csv"])
def test_a_write_that_runs_out_of_room_names_the_file_and_spares_the_old_one(tmp_path, name):
    cd.simulate("var", tmp_path / name, rows=100)
    before = contents(tmp_path)
    done = subprocess.run(
        [*PROGRAM, "simulate", "var", "--rows", "50000", "-o", name],
        cwd=tmp_path,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, f"causaldask: '{name}': file too large")
    assert "Traceback" not in done.stderr
    assert contents(tmp_path) == before


def test_running_out_of_memory_is_a_message(data, monkeypatch, capsys):
    monkeypatch.setattr("causaldask.execution.reading.Reader.rows", lambda *_: bytearray(2**60))
    assert main(["discover", str(data)]) == 1
    assert capsys.readouterr().err.startswith("causaldask: ran out of memory; th")


@pytest.mark.parametrize("name", ["out.zarr", "out.nc"])
def test_sigterm_leaves_nothing_behind(tmp_path, name):
    with subprocess.Popen([*PROGRAM, "simulate", "var", "--rows", "1e9", "-o", tmp_path / name]) as program:
        try:
            wait_until(lambda: list(tmp_path.glob(f".writing-*/{name}")))
        finally:
            program.terminate()
    assert program.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


STUCK = """
import os, signal, sys, threading
from causaldask import files
files.GRACE, lock = 0.2, threading.Lock()
with files.atomic(sys.argv[1]) as draft:
    draft.touch()
    try:
        lock.acquire()
        os.kill(os.getpid(), signal.SIGTERM)
        lock.acquire()
    finally:
        lock.acquire()
"""


def test_sigterm_ends_a_writer_that_is_stuck_on_its_own_lock(tmp_path):
    done = subprocess.run([sys.executable, "-c", STUCK, tmp_path / "out.nc"], timeout=60)
    assert done.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("own", "files", "variables", "message"),
    [
        ("0::/a/b", {"a/memory.max": 3e8, "a/b/memory.max": "max"}, {}, "container or job has 300 MB"),
        ("0::/", {"memory.max": 2e8}, {}, "container or job has 200 MB"),
        ("5:cpu:/x\n4:memory:/a", {"memory/a/memory.limit_in_bytes": 4e8}, {}, "job has 400 MB"),
        ("", {}, {"MEM_PER_NODE": "500"}, "job has 524 MB: use less, or ask SLURM for more"),
        ("", {}, {"MEM_PER_CPU": "100", "CPUS_ON_NODE": "4"}, "job has 419 MB"),
        ("0::/", {"memory.max": "max"}, {"MEM_PER_NODE": "0"}, "machine has"),
    ],
)
def test_the_memory_check_knows_the_tightest_limit(tmp_path, monkeypatch, own, files, variables, message):
    for name, value in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(value if isinstance(value, str) else f"{value:.0f}\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUP_ROOT", tmp_path)
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
        monkeypatch.setenv(f"SLURM_{name}", variables.get(name, ""))
    check_memory(1e8, "use less")
    with pytest.raises(cd.InputError, match=message):
        check_memory(1e15, "use less")


def test_the_memory_check_knows_the_shells_limit(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (10**8 if kind == resource.RLIMIT_AS else -1, -1))
    with pytest.raises(cd.InputError, match=r"may use 100 MB.*ulimit -v"):
        check_memory(2e8, "use less")
