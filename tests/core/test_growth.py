"""Appended rows cost only their own blocks, and a window drops old ones."""

import netCDF4
import numpy as np
import pytest
import zarr

import causaldask as cd
from tests.core.support import (
    METHODS,
    PLANTED,
    assert_same,
    chain,
    counting,
    members,
    monthly,
    pairs,
    reading_by,
    write,
)

FORMATS = (".zarr", ".nc", ".csv", "memory")
BLOCK = 8192  # rows in a batch of the default method, once the fixture below has made them small
OLD, NEW = 9 * BLOCK, 10 * BLOCK


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("causaldask.ensemble.default.batches.batch_rows", lambda variables: BLOCK)
    with reading_by(BLOCK):
        yield


class Record:
    """A series that is changed where it lies, as its owner would."""

    def __init__(self, kind, folder):
        self.kind, self.path, self.frame = kind, folder / f"data{kind}", chain(OLD).round(3)
        if kind == ".nc":
            self.frame.to_xarray().to_netcdf(self.path, unlimited_dims=["time"])
        elif kind != "memory":
            write(self.frame, self.path, BLOCK)

    def discover(self, method, **options):
        data = self.frame if self.kind == "memory" else self.path
        return cd.discover(data, method=method, block_size=BLOCK, max_lag=2, **options)

    def append(self):
        self.frame = chain(NEW).round(3)
        added = self.frame.iloc[OLD:]
        if self.kind == ".zarr":
            added.to_xarray().to_zarr(self.path, append_dim="time", consolidated=False)
        elif self.kind == ".csv":
            added.to_csv(self.path, mode="a", header=False)
        elif self.kind == ".nc":
            with netCDF4.Dataset(self.path, "a") as file:
                for name, column in added.reset_index().items():
                    file[name][OLD:] = column.to_numpy()

    def reverse(self, name, rows):
        values = self.frame[name].to_numpy()[rows][::-1].copy()
        self.frame.iloc[rows, self.frame.columns.get_loc(name)] = values
        if self.kind == ".zarr":
            zarr.open_group(self.path)[name][rows] = values
        elif self.kind == ".csv":
            write(self.frame, self.path)
        elif self.kind == ".nc":
            with netCDF4.Dataset(self.path, "a") as file:
                file[name][rows] = values


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("method", METHODS)
def test_only_new_or_rewritten_blocks_are_computed(method, kind, tmp_path, small_batches):
    """A block has its moments, which also renew the account; or its facts and three ballots."""
    record, per_block = Record(kind, tmp_path), {"auto": 2, "paper": 4}[method]
    record.discover(method, store="store")
    record.append()
    with counting() as work:
        grown = record.discover(method, store="store")
    assert pairs(grown) == PLANTED and grown.dataset.sizes["partition"] == 10
    assert_same(grown, record.discover(method))
    if method == "paper":
        assert len(work.stored) == per_block

    record.reverse("a", slice(3 * BLOCK, 4 * BLOCK))
    with counting() as work:
        rewritten = record.discover(method, store="store")
    assert len(work.stored) == per_block
    assert kind != ".zarr" or work.rows_read == BLOCK
    assert rewritten.dataset["ballot"].sel(cause="a", effect="b", learner="dbn").values[2:5].tolist() == [
        1,
        0,
        1,
    ]
    assert_same(rewritten, record.discover(method))


@pytest.mark.parametrize("method", METHODS)
def test_default_partitions_stay_in_place_and_old_zarr_chunks_are_not_read(method, tmp_path, small_batches):
    frame, path = chain(12 * BLOCK), tmp_path / "data.zarr"
    cd.discover(write(frame.iloc[: 11 * BLOCK], path, BLOCK), method=method, store="store")
    frame.iloc[11 * BLOCK :].to_xarray().to_zarr(path, append_dim="time", consolidated=False)
    with counting() as work:
        grown = cd.discover(path, method=method, store="store")
    assert work.rows_read == BLOCK
    assert_same(grown, cd.discover(frame, method=method))


def changing(rows):
    """In the last third, z drives b in place of a."""
    frame, late = chain(rows), slice(2 * rows // 3, None)
    frame.loc[late, "b"] += 0.8 * (frame["z"] - frame["a"]).shift(1).loc[late]
    frame.loc[late, "c"] = chain(rows, 1)["a"].loc[late]
    return frame


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rows", "options", "first"),
    [
        (3000, {"window": 900, "block_size": 250}, 2000),
        (3000, {"window": 1000, "partitions": 3}, 2000),
        (3000, {"window": 200}, 2800),
        (30_000, {"window": 200}, 29_800),
    ],
)
def test_a_window_leaves_out_the_past(method, rows, options, first):
    result = cd.discover(changing(rows), method=method, **options)
    assert ("z", "b") in pairs(result) and not pairs(result) & PLANTED
    assert result.dataset["partition_start"].values[0] == str(first)
    assert f"the window holds {rows - first:,} rows, from {first} to {rows - 1}" in result.account


@pytest.mark.parametrize("method", METHODS)
def test_a_window_applies_to_each_member(method):
    data = members(6, 600)
    data["b"][:, 400:] = data["z"].values[:, :200]
    result = cd.discover(data, method=method, window=200, alpha=0.001)
    assert result.dataset["partition_rows"].sum() == 6 * 200 and not pairs(result) & PLANTED


def test_a_sliding_window_computes_only_its_newest_block():
    frame, options = monthly(chain(1200)), {"method": "paper", "block_size": "10Y", "window": "30Y"}
    cd.discover(frame.iloc[:-120], store="store", **options)
    with counting() as work:
        result = cd.discover(frame, store="store", **options)
    assert len(work.stored) == 4
    assert result.dataset["partition_start"].values.tolist() == ["1971-01", "1981-01", "1991-01"]


@pytest.mark.parametrize(
    ("size", "rows"), [(400, [400, 400, 200]), ("9.6kB", [300, 300, 400]), ("50Y", [600, 400])]
)
def test_block_size_in_rows_bytes_or_time(size, rows):
    result = cd.discover(monthly(chain(1000)), method="paper", block_size=size)
    assert result.dataset["partition_rows"].values.tolist() == rows


@pytest.mark.parametrize("method", METHODS)
def test_history_shows_when_a_link_held(method):
    history = cd.discover(changing(6000), method=method, partitions=6, alpha=0.001).history(3)
    assert list(history) == ["0 to 1999", "2000 to 3999", "4000 to 5999"]
    np.testing.assert_allclose(history.loc[[("a", "b"), ("z", "b")]], [[1, 1, 0], [0, 0, 1]], atol=0.2)


def test_history_follows_time_and_not_members():
    data = members(2, 2000)
    data["b"][:, 1000:] = data["z"].values[:, :1000]
    history = cd.discover(data, method="paper", block_size=500, alpha=0.001).history(2)
    assert history.loc[("a", "b")].to_dict() == {"0 to 999": 1, "1000 to 1999": 0}
