"""Write the fixture of the present format of converted stores. Those of earlier formats are never remade."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

import causaldask as cd


def source():
    time = xr.date_range("1850", periods=24, freq="MS", calendar="noleap", use_cftime=True)
    coords = {"member": ["r1", "r2"], "time": time, "lat": [0.0, 60.0], "lon": [10.0, 20.0, 30.0]}
    sst = xr.DataArray(np.sin(np.arange(288.0)).reshape(2, 24, 2, 3), coords, attrs={"units": "K"})
    return xr.Dataset(
        {"sst": sst.where(sst < 0.99), "wind m/s": sst[..., 0, 0].drop_vars(["lat", "lon"]) + 5}
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        store = cd.convert(source(), Path(folder) / "store.zarr")
        name = f"converted-{xr.open_zarr(store).attrs['causaldask_format']}"
        shutil.make_archive(str(Path(__file__).with_name(name)), "zip", store)
