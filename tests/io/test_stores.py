import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import xarray as xr
import zarr

from causaldask.errors import InputError
from causaldask.execution.graph import Graph, kind_of
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute
from causaldask.io.opening import open_series
from causaldask.io.series import Span
from causaldask.options.inputs import InputOptions
from tests.io.support import assert_reads, assert_refused, frame, noise, opened, says, values, whole

DATA = frame()[["rain", "sst", "wind"]]
DATASET = DATA.to_xarray()


def store(path, data=DATASET, rows=30, **keywords):
    data.chunk(time=rows).to_zarr(path, consolidated=False, **keywords)
    return path


@pytest.mark.parametrize("version", [2, 3])
def test_zarr(version, tmp_path):
    gappy = DATA.mask(DATA > 2)
    packing = {"dtype": "i4", "scale_factor": -1e-4, "add_offset": 3.0, "_FillValue": -7}
    encoding = {"sst": packing, "wind": {"_FillValue": 77.0}}
    assert_reads(
        store(tmp_path / "in.zarr", gappy.to_xarray(), zarr_format=version, encoding=encoding), gappy
    )
    assert_reads(xr.open_zarr(tmp_path / "in.zarr", consolidated=False), gappy, variables=list(gappy))


def test_zarr_at_a_url_and_a_bare_array(tmp_path):
    series = open_series(store("memory://series-test.zarr"), InputOptions())
    np.testing.assert_array_equal(values(series), DATA)
    assert (series.paths, series.stamp(whole(series))) == ((), None)
    zarr.save_array(tmp_path / "bare.zarr", DATA.to_numpy())
    assert_reads(tmp_path / "bare.zarr", DATA.reset_index(drop=True).set_axis(["x0", "x1", "x2"], axis=1))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("dtype", "fill", "read"), [("f8", np.nan, np.nan), ("i2", None, 0), ("i2", -9, np.nan)]
)
def test_an_absent_chunk_is_the_fill_value(dtype, fill, read, version, tmp_path):
    data = (DATA * 100).astype(dtype).replace(-9, -8)
    encoding = {"_FillValue": fill} | ({"fill_value": fill} if version == 3 else {})
    path = store(tmp_path / "in.zarr", data.to_xarray(), zarr_format=version, encoding={"sst": encoding})
    (path / "sst" / ("c/1" if version == 3 else "1")).unlink()
    assert_reads(path, data.assign(sst=data.sst.mask(np.arange(120) // 30 == 1, read)))


def test_damaged_stores_are_named(tmp_path):
    path = store(tmp_path / "in.zarr", encoding={"time": {"chunks": 30}})
    series = opened(path)
    (path / "sst/c/1").write_bytes(b"damaged")
    assert_refused(path, "in.zarr", "damaged")
    (path / "time/c/2").unlink()
    assert_refused(path, "in.zarr", "more than once")
    shutil.rmtree(path)
    with pytest.raises(InputError, match=r"in\.zarr"):
        series.read(whole(series))


@pytest.mark.parametrize("cut", [4, 2000])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
def test_netcdf_whole_and_cut_short(kind, unlimited, cut, tmp_path):
    path = tmp_path / "in.nc"
    DATASET.assign_attrs(title="Müller's run").to_netcdf(path, format=kind, unlimited_dims=unlimited)
    assert_reads(path, DATA)
    path.write_bytes(path.read_bytes()[:-cut])
    assert_refused(path, "in.nc", "cut short")


def test_helpers_are_skipped_and_single_levels_dropped(tmp_path):
    extra = {"note": ("time", ["ok"] * 120), "date": ("time", np.arange(120)), "crs": 0}
    DATASET.expand_dims(level=[850]).assign(extra).to_netcdf(tmp_path / "in.nc")
    series = assert_reads(tmp_path / "in.nc", DATA)
    assert says(series, "skipped: date, crs, note")
    assert says(series, "length one: level")


def test_levels_are_variables_unless_one_is_selected():
    data = xr.concat([DATASET, DATASET + 1], xr.DataArray([850, 500], dims="level"))
    assert opened(data, variables="sst").names == ("sst[850]", "sst[500]")
    assert_reads(data, (DATA + 1)[["wind", "sst"]], select={"level": 500}, variables="wind,sst")
    assert_refused(data, "850, 500", select="level=200")
    assert_refused(data, "did you mean 'level'", select="levl=500")


def test_files_split_by_time_and_by_variable(tmp_path):
    for name, size in (("rain", 12), ("sst", 50), ("wind", 120)):
        for start in range(0, 120, size):
            DATASET[name][start : start + size + 2].to_netcdf(tmp_path / f"{name}_{start}.nc")
    series = assert_reads(str(tmp_path / "*.nc"), DATA)
    assert_reads(tmp_path, DATA)
    assert len(series.paths) == 14
    spans = [Span(0, start, start + 20) for start in range(100)]
    with ThreadPoolExecutor(4) as pool:
        for span, block in zip(spans, pool.map(series.read, spans), strict=True):
            np.testing.assert_array_equal(block, DATA[span.start : span.stop])


def test_a_file_for_each_step(tmp_path):
    for step in range(14):
        DATASET.isel(time=step if step % 2 else [step]).to_netcdf(tmp_path / f"{step}.nc")
    assert_reads(tmp_path, DATA[:14])


def test_one_name_in_two_runs_stays_apart(tmp_path):
    for run, shift in (("cesm", 0), ("miroc", 1)):
        for years in (slice("1970", "1974"), slice("1975", "1979")):
            (DATASET.sst.sel(time=years) + shift).to_netcdf(
                tmp_path / f"sst_{run}_{years.start}01-{years.stop}12.nc"
            )
    assert_reads(tmp_path, DATA[[]].assign(cesm_sst=DATA.sst, miroc_sst=DATA.sst + 1))
    members = opened(tmp_path, member="files")
    assert (members.names, members.lengths) == (("sst",), (120, 120))
    np.testing.assert_allclose(values(members, 1)[:, 0], DATA.sst + 1)


@pytest.mark.parametrize("order", [("member", "time"), ("time", "member")])
def test_members(order, tmp_path):
    runs = xr.concat([DATASET + i for i in range(4)], "member").transpose(*order).assign(sun=DATASET.sst)
    runs.to_netcdf(tmp_path / "in.nc")
    for data in (runs, tmp_path / "in.nc", store(tmp_path / "in.zarr", runs)):
        series = opened(data, variables="rain,sst,wind,sun")
        assert series.lengths == (120,) * 4
        np.testing.assert_allclose(values(series, 3), (DATA + 3).assign(sun=DATA.sst))
    assert len(opened(runs, member="none").names) == 13
    assert_refused(runs, "'runs'", member="runs")


@pytest.mark.parametrize("rows", [20_000, 250_000, 1_500_000])
def test_a_long_store_pickles_small_and_is_cut_along_its_chunks(rows, tmp_path):
    data = np.arange(4.5e6, dtype="f4").reshape(-1, 3)
    time = np.datetime64("2000") + np.arange(len(data)).astype("m8[m]")
    series = opened(
        store(tmp_path / "in.zarr", xr.Dataset({"v": (("time", "n"), data)}, {"time": time}), rows),
        start="2000-01-02",
    )
    bounds = series.read_bounds(0)
    assert len(pickle.dumps(series)) < 10_000
    assert (bounds[0], bounds[-1]) == (0, len(data) - 1440)
    assert all(4e6 < 24 * size < 34e6 for size in np.diff(bounds[:-1]))
    assert len(bounds) > 3
    assert rows == len(data) or all((bound + 1440) % rows == 0 for bound in bounds[1:])
    assert np.array_equal(
        np.concatenate([series.read(Span(0, *pair)) for pair in pairwise(bounds)]), data[1440:]
    )


def test_stamps_follow_the_stored_bytes(tmp_path):
    path = store(tmp_path / "in.zarr", DATASET.isel(time=slice(90)))
    spans = Span(0, 0, 30), Span(0, 30, 60)

    def stamps(**options):
        series = opened(path, **options)
        return [(series.stamp(span), series.clock(span)) for span in spans]

    before = stamps()
    assert before[0][0] != before[1][0]
    store(path, DATASET.isel(time=slice(90, None)), append_dim="time")
    assert stamps() == before
    for options in ({"variables": "sst,rain,wind"}, {"start": "1970-02"}, {"resample": "2M"}, {"missing": 5}):
        assert stamps(**options)[0][0] != before[0][0]
    zarr.open_array(path / "sst")[40] = 9
    assert [a == b for a, b in zip(stamps(), before, strict=True)] == [True, False]
    assert opened(noise(60, 2)).stamp(spans[0]) is None


@pytest.mark.parametrize("engine", ["zarr", "netcdf4"])
def test_a_lazy_dataset_is_cut_along_the_chunks_of_its_file(engine, tmp_path):
    data = xr.Dataset({"v": (("time", "n"), np.zeros((1_500_000, 2), "f4"))})
    if engine == "zarr":
        data.chunk(time=350_003).to_zarr(tmp_path / "in", zarr_format=2)
    else:
        data.to_netcdf(tmp_path / "in", encoding={"v": {"chunksizes": (350_003, 2)}})
    with xr.open_dataset(tmp_path / "in", engine=engine) as lazy:
        inner = open_series(lazy, InputOptions()).read_bounds(0)[1:-1]
    assert len(inner) and all(bound % 350_003 == 0 for bound in inner)


def test_short_members_are_read_by_one_task():
    runs = xr.concat([DATASET + i for i in range(6)], "member")
    for data in (runs, runs.chunk(member=4)):
        graph = Graph()
        reader = Reader(graph, open_series(data))
        together = reader.rows(*(Span(member, 0, 120) for member in range(6)))
        assert [kind_of(name) for name in graph.tasks].count("read") == 1
        last = graph.finish(
            "both", lambda _, *both: both, together, reader.rows(Span(1, 5, 9), Span(4, 0, 3))
        )
        every, some = compute(graph, last)
        np.testing.assert_array_equal(every, np.vstack([DATA + i for i in range(6)]))
        np.testing.assert_array_equal(some, np.vstack([DATA[5:9] + 1, DATA[:3] + 4]))
