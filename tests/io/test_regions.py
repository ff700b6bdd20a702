"""Means over regions: differences, overlaps, and one read however the field is chunked."""

import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.io import open_series
from causaldask.io.reading import means
from causaldask.io.reading.arrays import ChunkedArray, touched
from causaldask.options.inputs import InputOptions
from tests.io.support import assert_refused, frame, noise, opened, says, through_graph, values

COORDS = {"time": frame(30).index, "lat": np.arange(-27.5, 30, 5), "lon": np.arange(2.5, 360, 15)}
SST = xr.DataArray(noise(30, 12 * 24).reshape(30, 12, 24), COORDS, name="sst").where(lambda sst: sst < 1.5)
BOXES = {"global": SST, "nino34": SST[:, 5:7, 13:16], "seam=20S-0,30W-20E": SST[:, 2:6, [22, 23, 0, 1]]}


def averaged(box):
    return box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"]).values


DMI = averaged(SST.sel(lat=slice(-10, 10), lon=slice(50, 70))) - averaged(
    SST.sel(lat=slice(-10, 0), lon=slice(90, 110))
)


@pytest.mark.parametrize(
    "region",
    [
        "dmi",
        "DMI",
        "sst:dmi",
        "dmi=sst",
        "dmi=iod_west-iod_east",
        "dmi=sst:iod-west - iod-east",
        "dmi=sst:10S-10N,50E-70E-10S-0,90E-110E",
        "dmi=sst:-10:10,50:70--10:0,90:110",
        ["dmi=west-iod_east", "west=sst:10S-10N,50E-70E"],
    ],
)
def test_a_difference_of_regions(region):
    series = opened(xr.Dataset({"u": -SST, "sst": SST}), region=region, variables="dmi")
    np.testing.assert_allclose(values(series)[:, 0], DMI)


def test_a_difference_that_cannot_be_taken():
    both = xr.Dataset({"u": -SST, "v": SST})
    assert_refused(both, "u:nh-sh", region="nh-sh")
    assert_refused(both, "mixes u and v", region=["a=u:nh", "b=v:sh", "c=a-b"])
    assert_refused(SST, "cannot read", region="nh-nowhere")


def test_overlapping_boxes_get_a_note():
    assert says(opened(SST, region=["nino3", "nino34"]), "nino3 and nino34 overlap in 4 cells")
    assert not says(opened(SST, region=["nino3", "iob"]), "overlap")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.tuples(*(st.integers(1, size) for size in SST.shape)), st.sampled_from([300, 5000]), st.booleans())
def test_each_chunk_is_read_once_and_chunking_changes_no_mean(chunks, tile, lazy):
    field, reads, read = SST.copy(), Counter(), ChunkedArray.read
    field.encoding["preferred_chunks"] = dict(zip(SST.dims, (max(chunk, 3) for chunk in chunks), strict=True))
    field = field.chunk(field.encoding["preferred_chunks"]) if lazy else field

    def counting(self, index):
        reads.update(product(*map(touched, self.edges, index)))
        return read(self, index)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(means, "TILE_VALUES", tile)
        series = open_series(field, InputOptions(region=tuple(BOXES)))
        patch.setattr(ChunkedArray, "read", counting)
        found = through_graph(series)
    np.testing.assert_allclose(found, np.column_stack([averaged(box) for box in BOXES.values()]), atol=1e-12)
    assert set(reads.values()) == {1}


def test_members_that_share_chunks():
    runs = xr.concat([SST + number for number in range(5)], "member").transpose(
        "lat", "member", "time", "lon"
    )
    series = open_series(runs.chunk(member=2, time=7), InputOptions(region=("dmi", "global")))
    np.testing.assert_allclose(through_graph(series, 3), np.c_[DMI, averaged(SST) + 3])


def test_memory_follows_the_tile_and_not_the_field(tmp_path, monkeypatch):
    monkeypatch.setattr(means, "TILE_VALUES", 50_000)
    coords = {"time": np.arange(2000), "lat": np.arange(40), "lon": np.arange(50)}
    field = xr.DataArray(np.random.default_rng(0).random((2000, 40, 50)), coords, name="sst")
    field.to_zarr(tmp_path / "in.zarr", encoding={"sst": {"chunks": (2000, 5, 5)}}, consolidated=False)
    series = opened(tmp_path / "in.zarr", region=["global", "tropics"])
    tracemalloc.start()
    found = values(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found[:, 0], averaged(field))
    assert peak < field.nbytes / 3


def test_a_flag_that_fills_a_whole_tile_is_known_from_the_others_and_named(monkeypatch):
    monkeypatch.setattr(means, "TILE_VALUES", 150)
    field = SST.where(SST.lat < 0, 254)
    field.encoding["preferred_chunks"] = {"time": 1, "lat": 6, "lon": 24}
    series = opened(field, region="global")
    np.testing.assert_allclose(values(series)[:, 0], averaged(SST[:, :6]))
    assert says(series, "took 254 for a missing value in the cells of sst")
