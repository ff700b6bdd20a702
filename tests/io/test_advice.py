"""Refusals name their cause, and their remedies work."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from causaldask.errors import InputError
from causaldask.io.tables.opening import read_cells
from tests.io.support import assert_refused, frame, noise, opened, says, values


def table(index):
    return pd.DataFrame(noise(len(index), 2), index, ["a", "b"]).reset_index()


@pytest.mark.parametrize(
    ("fields", "step"),
    [
        ({"pentad": 73}, "5 days"),
        ({"month": 12, "pentad": 6}, "5 days"),
        ({"dekad": 36}, "10 days"),
        ({"month": 12, "dekad": 3}, "10 days"),
    ],
)
def test_pentads_and_dekads_are_steps(fields, step):
    levels = [range(1990, 1997), *(range(1, count + 1) for count in fields.values())]
    data = table(pd.MultiIndex.from_product(levels, names=["year", *fields]))
    series = opened(data)
    np.testing.assert_array_equal(values(series), data[["a", "b"]])
    assert (str(series.timing), series.timing.steps_per_year) == (step, len(data) / 7)


@pytest.mark.parametrize(
    ("rows", "step", "fields"),
    [(60, "MS", ["month"]), (365, "D", ["month", "day"]), (1000, "D", ["day", "month"]),
     (2000, "h", ["month", "day", "hour"])],
)  # fmt: skip
def test_a_table_without_years(rows, step, fields):
    dates = pd.date_range("2001", periods=rows, freq=step)
    data = table(pd.MultiIndex.from_arrays([getattr(dates, field) for field in fields], names=fields))
    assert_refused(data, "no year", "add a column called year", "--time none")
    for remedied in (opened(data, time="none"), opened(data.assign(year=dates.year))):
        np.testing.assert_array_equal(values(remedied), data[["a", "b"]])


@pytest.mark.parametrize("wrong", [np.nan, -999])
@pytest.mark.parametrize("axis", ["lat", "lon"])
def test_a_line_of_cells_without_a_place(axis, wrong):
    coords = {"time": frame(30).index, "lat": np.arange(-25.0, 30, 10), "lon": np.arange(0.0, 360, 60)}
    coords[axis][2] = wrong
    field = xr.DataArray(noise(30, 36).reshape(30, 6, 6), coords, name="sst")
    assert_refused(field, f"coordinate {axis}", "index 2", "drop the line", region="global")
    assert says(opened(field.isel({axis: [0, 1, 3, 4, 5]}), region="global"), "30 cells")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy", "nc"])
def test_a_file_that_is_not_there_is_not_called_damaged(tmp_path, suffix):
    data, path = frame(), tmp_path / f"in.{suffix}"
    writers = {"csv": data.to_csv, "parquet": data.to_parquet, "nc": data.to_xarray().to_netcdf}
    writers.get(suffix, lambda path: np.save(path, data))(path)
    series = opened(path)
    path.unlink()
    for read in (lambda: values(series), lambda: read_cells(str(path))):
        with pytest.raises(InputError, match="No such file") as refusal:
            read()
        assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize(("name", "attrs"), [("sst_anom", {}), ("index", {"long_name": "Nino 3.4 anomaly"})])
def test_a_total_beside_its_anomaly_in_yearly_files(tmp_path, name, attrs):
    data = frame().rename(columns={"sst": name}).to_xarray()
    data["sst"] = data[name] + 27 + 2 * np.sin(data.time.dt.month)
    data[name].attrs = attrs
    for year, own in data.groupby("time.year"):
        own.to_netcdf(tmp_path / f"{year}.nc")
    for given in (tmp_path, data.chunk(time=50)):
        series = opened(given)
        assert series.names == (name, "wind", "rain")
        assert says(series, "skipped, a total beside its anomaly: sst")
        assert opened(given, variables=["sst", name]).names == ("sst", name)
