import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from causaldask.cli import main
from causaldask.conversion import tasks
from causaldask.conversion.study import convert
from causaldask.errors import InputError
from tests.io.make_converted import source
from tests.io.support import assert_reads, assert_refused, frame, noise, opened, values


@pytest.mark.parametrize("freq", ["MS", "YS", "D", "B", "90min", "250ms"])
def test_a_converted_store_is_the_same_series_to_us_and_to_xarray(freq, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "CHUNK_VALUES", 16)
    monkeypatch.setattr(tasks, "BLOCK_VALUES", 100)
    gappy = frame(freq=freq).mask(np.arange(360).reshape(-1, 3) % 50 == 7)
    path = convert(gappy.fillna(-999)[::-1], tmp_path / "out.zarr")
    assert_reads(path, gappy)
    written = xr.open_zarr(path).to_dataframe()
    assert (written.index == gappy.index).all()
    np.testing.assert_array_equal(written[gappy.columns], gappy)


def test_awkward_names_and_no_time(tmp_path):
    data = (
        frame()
        .reset_index(drop=True)
        .assign(T=1.0, t=2.0)
        .set_axis(["m/s", "../up", "day", "T", "t"], axis=1)
    )
    assert_reads(convert(data, tmp_path / "out.zarr"), data)
    assert [path.name for path in tmp_path.iterdir()] == ["out.zarr"]


def test_members_of_different_spans(tmp_path):
    runs = pd.concat([frame()[:60].assign(member="a"), frame()[30:].assign(member="b")])
    series = opened(convert(runs, tmp_path / "out.zarr"))
    np.testing.assert_array_equal(values(series, 1)[30:], frame()[30:])
    assert np.isnan(values(series, 0)[60:]).all()


def test_a_flipped_bit_is_caught(tmp_path):
    chunk = convert(frame(), tmp_path / "out.zarr") / "wind/c/0"
    data = bytearray(chunk.read_bytes())
    data[200] ^= 1
    chunk.write_bytes(data)
    assert_refused(tmp_path / "out.zarr", "out.zarr", "checksum")


def test_nothing_is_overwritten_or_half_written(tmp_path):
    path = convert(frame(), tmp_path / "in.zarr")
    for data in (path, str(tmp_path / "*.zarr"), xr.open_zarr(path)):
        with pytest.raises(InputError, match="overwrite"):
            convert(data, path)
    (path / "sst/c/0").write_bytes(b"damaged")
    with pytest.raises(InputError):
        convert(path, tmp_path / "out.zarr")
    assert list(tmp_path.iterdir()) == [path]


def test_the_command(tmp_path, capsys):
    frame(730, "D").to_csv(tmp_path / "in.csv")
    assert (
        main(["convert", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.zarr"), "--resample", "1M"]) == 0
    )
    assert "24 steps of 1 month" in capsys.readouterr().err
    assert_reads(tmp_path / "out.zarr", frame(730, "D").resample("MS").mean())
    assert main(["convert", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.nc")]) == 2


def test_a_store_of_the_first_format_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("converted-1.zip"), path := tmp_path / "old.zarr")
    for options in ({"region": "nh"}, {"select": ["lat=60", "lon=30"]}):
        stored, fresh = opened(path, **options), opened(source(), **options)
        assert (set(stored.names), stored.account[1]) == (set(fresh.names), fresh.account[1])
        assert [member.label for member in stored.members] == ["r1", "r2"]
        np.testing.assert_array_equal(values(stored, 1)[:, np.argsort(stored.names)], values(fresh, 1))


def test_a_field_with_long_chunks_is_copied_in_strips_with_its_units(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "CHUNK_VALUES", 40)
    monkeypatch.setattr(tasks, "BLOCK_VALUES", 200)
    coords = {"time": frame(50).index, "lat": np.arange(7), "lon": np.arange(4)}
    field = xr.DataArray(noise(50, 28).reshape(50, 7, 4), coords, name="sst", attrs={"units": "K"})
    field.to_netcdf(tmp_path / "in.nc", encoding={"sst": {"chunksizes": (50, 3, 2)}})
    xr.testing.assert_equal(xr.open_zarr(convert(tmp_path / "in.nc", tmp_path / "out.zarr")).sst, field)
    assert opened(convert(field, tmp_path / "mean.zarr", region="nh")).units == ("K",)


def test_a_table_beside_a_field_is_kept(tmp_path):
    coords = {"time": frame().index, "lat": [0, 1], "lon": [0, 1]}
    field = xr.DataArray(noise(120, 4).reshape(120, 2, 2), coords, name="tas")
    assert set(xr.open_zarr(convert([field, frame()], tmp_path / "out.zarr"))) == {"tas", *frame()}


def test_sigterm_leaves_nothing_behind(tmp_path):
    script = """
import os, signal, sys, time
import numpy as np
from causaldask.conversion import study, tasks

def slowly(*arguments, put=tasks._put_columns):
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.2)
    put(*arguments)

tasks.CHUNK_VALUES, tasks.BLOCK_VALUES, tasks._put_columns = 100, 200, slowly
study.convert(np.random.default_rng(0).random((50_000, 2)), sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out.zarr"], timeout=60).returncode == 143
    assert not list(tmp_path.iterdir())
