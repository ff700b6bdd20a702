"""Groups, NCZarr, GRIB, a web server, and files that others have open."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr

from tests.io.support import assert_reads, assert_refused, frame, noise, opened, values

DATA = frame()[["rain", "sst", "wind"]]
DATASET = DATA.to_xarray()


@pytest.mark.parametrize("suffix", [".nc", ".zarr", ""])
def test_groups_inherit_their_time(suffix, tmp_path):
    groups = {"/": DATASET[["time"]], "/land": DATASET[["rain"]], "/sea/surface": DATASET[["sst", "wind"]]}
    tree, path = xr.DataTree.from_dict(groups), tmp_path / f"in{suffix}"
    if suffix:
        tree.to_netcdf(path) if suffix == ".nc" else tree.to_zarr(path, consolidated=False)
    assert_reads(path if suffix else tree, DATA)


@pytest.mark.parametrize("mode", ["nczarr", "nczarr,noxarray"])
def test_nczarr(mode, tmp_path):
    with netCDF4.Dataset(f"file://{tmp_path}/in.zarr#mode={mode},file", "w") as file:
        file.createDimension("time", 120)
        file.createVariable("time", "f8", "time")[:] = np.arange(120)
        file["time"].units = "months since 1970-01-01"
        for name, column in DATA.items():
            file.createVariable(name, "f8", "time")[:] = column
    assert_reads(tmp_path / "in.zarr", DATA)


def test_zero_is_a_value_in_a_plain_store(tmp_path):
    rain = np.repeat([0.0, 2.5, 0, 1], 30)
    group = zarr.open_group(tmp_path / "in.zarr", mode="w", zarr_format=2)
    group.create_array("rain", data=rain, chunks=(30,), attributes={"_ARRAY_DIMENSIONS": ["time"]})
    assert not (tmp_path / "in.zarr/rain/0").exists()
    np.testing.assert_array_equal(values(opened(tmp_path / "in.zarr"))[:, 0], rain)


@pytest.fixture
def served(tmp_path):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.filterwarnings("ignore:Consolidated")
@pytest.mark.parametrize("version", [2, 3])
def test_zarr_over_http(version, served, tmp_path):
    DATASET.to_zarr(tmp_path / "in.zarr", zarr_format=version, consolidated=True)
    assert_reads(f"{served}/in.zarr", DATA)
    assert_refused(f"{served}/absent.zarr", "absent.zarr")


def test_a_file_that_a_notebook_has_open_is_read_and_then_let_go(tmp_path):
    stations = xr.DataArray(noise(50, 2), {"time": DATA.index[:50], "station": ["Oslo", "Lima"]}, name="tas")
    stations.to_netcdf(path := tmp_path / "in.nc")
    script = (
        "import sys, xarray, causaldask.io.opening as io; notebook = xarray.open_dataset(sys.argv[1])\n"
        "from causaldask.io.series import Span\n"
        "for _ in range(4): series = io.open_series(sys.argv[1]); series.read(Span(0, 0, 50))\n"
        "print(*series.names, notebook.tas.load().count().item())"
    )
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["Oslo", "Lima", "100"]
    values(series := opened(path))
    stations.to_netcdf(path)
    assert series.names == ("Oslo", "Lima")


def test_grib(tmp_path):
    eccodes = pytest.importorskip("eccodes")
    pytest.importorskip("cfgrib")
    with (path := tmp_path / "era").open("wb") as file:
        for day in range(1, 6):
            message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
            for key, value in {"dataDate": 20010100 + day, "dataTime": 0, "step": 24}.items():
                eccodes.codes_set(message, key, value)
            eccodes.codes_set_values(message, np.full(eccodes.codes_get_size(message, "values"), 280.0 + day))
            eccodes.codes_write(message, file)
            eccodes.codes_release(message)
    series = opened(path, region="global")
    np.testing.assert_allclose(values(series)[:, 0], 280 + np.arange(1, 6))
    assert (series.label(0, 0), series.units) == ("2001-01-02", ("K",))
    assert list(tmp_path.iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:-20])
    assert_refused(path, "cut short", region="global")


def test_grib_without_cfgrib_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cfgrib", None)
    (tmp_path / "in.grb").write_bytes(b"GRIB\0\0\0\2")
    assert_refused(tmp_path / "in.grb", "pip install cfgrib")
