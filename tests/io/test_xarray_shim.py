import subprocess
import sys

import numpy as np

from causaldask.io.xarray_shim import lazy_variable
from tests.io.support import frame


def test_only_what_is_asked_for_is_read():
    class Counted:
        shape, dtype, sizes = (100, 3), float, []

        def __getitem__(self, key):
            self.sizes.append((part := np.arange(300.0).reshape(100, 3)[key]).size)
            return part

    variable = lazy_variable(("time", "x"), Counted())[10:20]
    assert not Counted.sizes
    assert variable[:2, 1].values.tolist() == [31, 34]
    assert Counted.sizes == [2]


def test_a_packed_file_is_read_without_importing_dask_array(tmp_path):
    packing = {"sst": {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -99}}
    encoding = packing | {"time": {"units": "days since 1950-01-01T06:00:00", "dtype": "f8"}}
    frame().to_xarray().to_netcdf(path := tmp_path / "in.nc", encoding=encoding)
    script = (
        "import sys; from causaldask.io import opening, series\n"
        "opening.open_series(sys.argv[1]).read(series.Span(0, 0, 9))"
    )
    script += "; print(*sys.modules)"
    assert (
        "dask.array" not in subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    )
