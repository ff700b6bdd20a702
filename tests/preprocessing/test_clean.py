import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.cli import main
from tests.preprocessing.support import frame, members, noise, wave

WEATHER = noise(600, 2, 0.6)
DATA = frame(280 + 3 * WEATHER + 9 * wave(600, 12), "MS").rename_axis("time").to_xarray()
DATA.v0.attrs["units"] = "K"


def test_anomalies_are_in_the_datas_units():
    dataset = cd.clean(DATA)
    assert (dataset.v0 - 3 * WEATHER[:, 0]).std() < 0.6
    assert dataset.v0.units == "K"
    assert np.array_equal(dataset.time, DATA.time)
    assert "removed the annual cycle from v0, v1" in dataset.account
    standard = cd.clean(DATA, standardise=True)
    np.testing.assert_allclose(standard.v0 * standard.v0.spread, dataset.v0, atol=1e-9)
    np.testing.assert_array_equal(cd.clean(DATA, anomalies=False).v0, DATA.v0)


def test_a_skewed_variable_departs_from_its_normal_value():
    normal = 50 * np.exp(wave(600, 12))
    dataset = cd.clean(frame(flow := normal * np.exp(WEATHER / 2), "MS"))
    assert "logarithmic" in dataset.account
    assert np.corrcoef(dataset.v0, (flow - normal)[:, 0])[0, 1] > 0.98


def test_members_keep_their_dimension():
    assert cd.clean(members(noise(300, 2).reshape(10, 30, 2))).sizes == {"member": 10, "time": 30}


@pytest.mark.parametrize("suffix", [".csv", ".nc", ".zarr"])
def test_the_command_writes_what_python_returns(tmp_path, suffix):
    DATA.to_netcdf(source := tmp_path / "in.nc")
    output = tmp_path / f"out{suffix}"
    for _ in range(2):
        assert not main(
            ["clean", str(source), "--where", "v0 > 1", "--store", str(tmp_path / "store"), "-o", str(output)]
        )
    written = pd.read_csv(output) if suffix == ".csv" else xr.load_dataset(output)
    expected = cd.clean(DATA, where="v0 > 1")
    np.testing.assert_allclose(written["v1"], expected.v1)
    assert np.array_equal(written["selected"], expected.selected)
