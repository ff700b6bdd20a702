"""The command line: its output, its refusals, and the command that repeats a run."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import COMMANDS
from tests.core.support import METHODS, PLANTED, assert_same, chain, monthly, pairs, write


@pytest.fixture
def table():
    write(monthly(chain(600)), Path("data.csv"))
    Path("truth.csv").write_text("cause,effect\na,b\nb,c\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, run):
    assert f"usage: causaldask {command}" in run(f"{command} --help").out


@pytest.mark.parametrize("method", METHODS)
def test_the_table_goes_to_standard_output_and_the_notes_do_not(method, table, run):
    shown = run(f"discover data.csv --method {method} --alpha 0.001 --truth truth.csv -o edges.csv -o all.nc")
    rows = {" ".join(line.split()[:3]) for line in shown.out.splitlines()[:3]}
    assert rows == {"cause effect lag", "a b 1", "b c 2"}
    assert "SHD 0" in shown.out and "4 variables" in shown.err and "4 variables" not in shown.out
    assert cd.load("all.nc").compare("edges.csv").shd == 0


def test_demo(run):
    assert "Against the true graph: SHD 0," in run("demo --rows 20000").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("discover absent.nc", "no file 'absent.nc'"),
        ("discover absent*.nc", "no file matches"),
        ("discover timeless.nc", "time"),
        ("discover data.csv --end 1901-08", "has 8 rows"),
        ("discover data.csv --window 5", "the window has 5 rows"),
        ("discover data.csv --variables a", "a link needs two"),
        ("discover data.csv --max-lag 400", "needs at least 1,208 rows"),
        ("discover data.csv --max-lag -1", "max_lag must be a whole number of at least 0"),
        ("discover data.csv --max-lag 1.5", "max_lag must be a whole number"),
        ("discover data.csv --seed 1e999", "seed must be below"),
        ("discover data.csv --alpha nan", "alpha must be a number above 0"),
        ("discover data.csv --method best", "one of auto, paper"),
        ("discover data.csv --learners magic", "granger"),
        ("discover data.csv --partitions 601", "too many for 600 rows"),
        ("discover data.csv --partitions 1000000", "the limit is 100,000"),
        ("discover data.csv --method paper --partitions 300", "no link can be tested"),
        ("discover data.csv --partitions 2 --block-size 9", "not both"),
        ("discover data.csv --block-size 3furlongs", "not a duration"),
        ("discover data.csv --block-size 1D", "shorter than the input's step"),
        ("discover data.csv --threshold 0.7", "belongs to the majority vote"),
        ("discover data.csv --targets aa", "did you mean 'a'"),
        ("discover data.csv --forbidden a", "links such as"),
        ("discover data.csv --forbidden a->a", "own past"),
        ("discover data.csv --forbidden *->b --required a->b", "a->b is both forbidden and required"),
        ("discover data.csv --truth absent.csv", "there is no file 'absent.csv'"),
        ("discover data.csv --truth data.csv", "needs the columns cause and effect"),
        ("discover data.csv -o edges.xlsx", "must end in"),
        ("discover data.csv -o absent/edges.csv", "does not exist"),
        ("discover data.csv --colour", "unrecognized"),
        ("plan absent.nc", "no file"),
        ("assemble absent", "not a run store"),
        ("store .", "not a run store"),
        ("simulate paper-liner -o a.nc", "did you mean 'paper-linear'"),
        ("simulate paper-linear --variables 9 -o a.nc", "fixed variables"),
        ("simulate var --links 11 -o a.nc", "at most 10 links"),
        ("simulate var --variables 9999 -o a.nc", "at most 5,000"),
        ("demo --rows few", "rows must be"),
    ],
)
def test_bad_input_is_named_with_status_2(line, message, table, run):
    xr.Dataset({"a": 1.0, "b": 2.0}).to_netcdf("timeless.nc")
    before = set(Path().iterdir())
    shown = run(line, status=2)
    assert message in shown.err and not shown.out and set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maxlag": 3}, "did you mean 'max_lag'"),
        ({"max_lag": True}, "whole number"),
        ({"same_step": "no"}, "True or False"),
        ({"region": 5}, "region cannot be 5"),
        ({"learners": []}, "at least one item"),
    ],
)
def test_bad_keywords_are_input_errors(options, message):
    with pytest.raises(cd.InputError, match=message):
        cd.discover(chain(100), **options)


def test_sizes_past_the_limits_are_refused_before_any_work(monkeypatch):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2100))).add_prefix("x")
    with pytest.raises(cd.InputError, match="the limit is 20,000 columns"):
        cd.discover(wide, max_lag=10)
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 10**8}))
    with pytest.raises(cd.InputError, match="the machine has 100 MB"):
        cd.discover(wide, max_lag=3)


@pytest.mark.parametrize(
    "line",
    [
        "discover data.csv -o data.csv",
        "discover d*.csv -o ./data.csv",
        "discover data.csv -o alias.csv",
        "discover alias.csv -o data.csv",
        "discover data.csv -o twin.csv",
        "discover data.zarr -o data.zarr",
        "discover data.zarr -o data.zarr/zarr.json",
        "discover data.csv --truth truth.csv -o truth.csv",
        "discover data.csv --store store -o store/store.json",
        "assemble store -o store/store.json",
        "assemble store -o data.csv",
    ],
)
def test_no_command_overwrites_its_input(line, table, run):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    write(chain(100), Path("data.zarr"))
    Path("alias.csv").symlink_to("data.csv")
    Path("twin.csv").hardlink_to("data.csv")
    cd.discover("data.csv", store="store")
    before = contents()
    assert "would overwrite the input" in run(line, status=2).err
    assert contents() == before


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "paper", "learners": ["granger", "dbn:bins=4"], "block_size": "10Y", "window": "30Y"},
        {"method": "paper", "threshold": 1 / 3, "order": "algorithm-first", "block_size": "5kB"},
        {"forbidden": ["a->b", "*->z"], "required": [("z", "it's $c")], "same_step": False},
        {"season": "Nov-Mar", "start": 1905, "end": "1948-06", "missing": [-9, -8.5], "anomalies": False},
        {"variables": ["b", "a", "it's $c"], "targets": "b", "seed": 2**63 + 1, "resample": "2M"},
    ],
    ids=str,
)
def test_the_command_repeats_the_run(options, run):
    path = write(monthly(chain(600)).rename(columns={"c": "it's $c"}), Path("-my data.csv"))
    first = cd.discover(path, **options)
    run(f"{first.command} -o again.nc")
    again = cd.load("again.nc")
    assert_same(again, first)
    pd.testing.assert_frame_equal(cd.discover(path, **first.settings).links, first.links)
    assert again.settings == first.settings and again.settings["seed"] == options.get("seed", 0)


@pytest.mark.parametrize("saved", [False, True])
def test_what_cannot_be_typed_is_repeated_by_a_call(saved):
    frame = chain(600).rename(columns={"c": "wind, 10 m"})
    data = write(frame, Path("data.csv")) if saved else frame
    first = cd.discover(data, variables=["b", "wind, 10 m"], block_size=200, required=[("wind, 10 m", "b")])
    assert_same(eval(first.command, {"causaldask": cd} | ({} if saved else {"data": data})), first)


def test_values_may_begin_with_a_minus_sign(run):
    frame = chain(600)
    frame.iloc[::50, 0], frame.iloc[::70, 1] = -7, -8
    write(frame, Path("data.csv"))
    run("discover data.csv --missing -7,-8 -o result.nc")
    result = cd.load("result.nc")
    assert result.settings["missing"] == [-7, -8] and pairs(result) >= PLANTED


def test_a_narrow_or_closed_output_is_no_traceback():
    write(chain(300).rename(columns={"a": "é"}), Path("data.csv"))
    line = [sys.executable, "-m", "causaldask", "discover", "data.csv"]
    narrow = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert narrow.returncode == 0 and rb"\xe9" in narrow.stdout
    with subprocess.Popen(
        [*line, "-o", "edges.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as closed:
        closed.stdout.close()
        assert b"pipe" not in closed.stderr.read()
    assert "é" in set(pd.read_csv("edges.csv")["cause"])
