"""Means over regions: differences, overlaps, and one read however the field is chunked."""

import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.io.opening import open_series
from causaldask.io.reading import means, tiles
from causaldask.io.reading.arrays import ChunkedArray, touched
from causaldask.io.series import Span
from causaldask.options.inputs import InputOptions
from causaldask.wording import collecting_remarks
from tests.io.support import assert_refused, frame, noise, opened, says, through_graph, values

COORDS = {"time": frame(30).index, "lat": np.arange(-27.5, 30, 5), "lon": np.arange(2.5, 360, 15)}
SST = xr.DataArray(noise(30, 12 * 24).reshape(30, 12, 24), COORDS, name="sst").where(lambda sst: sst < 1.5)
BOXES = {"global": SST, "nino34": SST[:, 5:7, 13:16], "seam=20S-0,30W-20E": SST[:, 2:6, [22, 23, 0, 1]]}


def averaged(box):
    return box.weighted(np.cos(np.radians(box.lat))).mean(["lat", "lon"]).values


def set_tile(patch, size):
    for module in (means, tiles):
        patch.setattr(module, "TILE_VALUES", size)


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
        set_tile(patch, tile)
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
    set_tile(monkeypatch, 50_000)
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


LATE = SST.time > SST.time[20]
FLAGGED = {  # the field, and where each flag lies
    "half the cells": (SST, {254: SST.lat > 0}),
    "a late island": (SST, {254: LATE & (SST.lat == 2.5) & (SST.lon < 40)}),
    "whole steps": (SST, {-88.8: LATE}),
    "two kinds": (SST.astype("f4"), {-1000: SST.lat > 20, 9.96921e36: SST.lon < 90}),
    "zero for land": (SST + 288, {0: SST.lon < 60}),
    "within the range": (SST * 2000, {-999: SST.lat > 20}),
    "infinity": (SST, {np.inf: SST > 1.4}),
    "dry tiles are none": (SST.where((SST > 0) & (SST.lat < 0), 0), {}),
    "a tile of few values is none": (SST.where(SST.lat < 0, (SST > -2) * 1.0), {}),
}


@pytest.mark.parametrize("case", FLAGGED)
@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.tuples(*(st.integers(3, size) for size in SST.shape)), st.booleans(), st.sampled_from([14, 2048]))
def test_flags_are_left_out_and_named_however_the_field_is_chunked(case, chunks, lazy, stretch):
    field = truth = FLAGGED[case][0]
    for flag, cells in FLAGGED[case][1].items():
        field, truth = field.where(~cells, flag), truth.where(~cells)
    chunks = dict(zip(SST.dims, chunks, strict=True))
    field = field.chunk(chunks) if lazy else field.copy()
    field.encoding["preferred_chunks"] = chunks
    with pytest.MonkeyPatch.context() as patch, collecting_remarks() as remarks:
        set_tile(patch, 300)
        patch.setattr(means, "_JUDGED_STEPS", stretch)
        series = open_series(field, InputOptions(region=("global",)))
        found = np.concatenate([series.read(Span(0, at, at + 10)) for at in (0, 10, 20)])
    np.testing.assert_allclose(found[:, 0], averaged(truth.astype(float)), atol=1e-9)
    assert remarks == {
        f"took {flag:.7g} for a missing value in the cells of sst" for flag in FLAGGED[case][1]
    }
