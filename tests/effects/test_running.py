"""Effects do not depend on how the series is stored or where it runs, and use bounded memory."""

import tracemalloc

import dask.array
import numpy as np
import pytest
import xarray as xr
from distributed import Client

import causaldask as cd
from causaldask.causal_effects.model.products import EquationProducts
from causaldask.execution import cleaning
from tests.effects.systems import CHAIN, chain, pair

FRAME = chain(6000)
OPTIONS = {"graph": CHAIN, "doubt": True, "horizon": 3, "draws": 200}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(cleaning, "batch_rows", lambda series: 512)


def same(one, other):
    xr.testing.assert_allclose(one.dataset, other.dataset, atol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_batches_add_up_to_the_whole_fit(request, gaps):
    frame = FRAME.mask(np.random.default_rng(0).random(FRAME.shape) < gaps)
    whole = pair(cd.effects(frame, graph=CHAIN, anomalies=False))
    request.getfixturevalue("small_batches")
    parts = pair(cd.effects(frame, graph=CHAIN, anomalies=False))
    np.testing.assert_allclose(parts[["total", "low", "high"]], whole[["total", "low", "high"]], atol=0.006)


def test_chunks_and_workers_change_nothing(small_batches):
    expected, data = cd.effects(FRAME, **OPTIONS), FRAME.rename_axis("time").to_xarray()
    same(cd.effects(data.chunk(time=777), **OPTIONS), expected)
    with Client(processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None):
        same(cd.effects(FRAME, **OPTIONS), expected)


def test_a_store_serves_another_horizon(tmp_path, small_batches):
    cd.effects(FRAME, store=tmp_path, **OPTIONS)
    further = OPTIONS | {"horizon": 40}
    same(cd.effects(FRAME, store=tmp_path, **further), cd.effects(FRAME, **further))


def test_a_store_keeps_the_products_of_one_graph_apart_from_anothers(tmp_path, small_batches, monkeypatch):
    first = cd.effects(FRAME, store=tmp_path, **OPTIONS)
    same(cd.effects(FRAME, store=tmp_path, graph=CHAIN[:2]), cd.effects(FRAME, graph=CHAIN[:2]))
    monkeypatch.setattr(EquationProducts, "of", lambda *_: pytest.fail("summed again"))
    same(cd.effects(FRAME, store=tmp_path, **OPTIONS), first)


def test_memory_does_not_grow_with_the_length():
    def peak(rows):
        noise = dask.array.random.default_rng(0).standard_normal((rows, 3), chunks=(200_000, 3))
        tracemalloc.start()
        try:
            with dask.config.set(scheduler="sync"):
                cd.effects(xr.DataArray(noise, dims=("time", "variable")), graph={1: [(0, -1)]}, draws=100)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1000)
    assert peak(12_000_000) - peak(4_000_000) < 0.2 * 8_000_000 * 3 * 8
