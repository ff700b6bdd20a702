"""Many variables: the work is shared out, few pairs are listed, and one driver may reach all."""

import pickle
import threading

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import causaldask as cd
from causaldask.ensemble.default import gathering, multiplying, spreading
from causaldask.learners.pooled import baseline
from causaldask.stats import toeplitz
from tests.core.support import counting
from tests.default.planted import lagged, noise, pairs, red

SIZE = 70
LINKS = {(f"v{v}", f"v{v + 1}") for v in range(0, SIZE, 2)}


def linked(rows, seed, pushes=0):
    """Each even variable drives the next, and all get `pushes`, by (variable, step)."""
    values = np.array(noise(seed, rows, SIZE)) + pushes
    for v in range(SIZE):
        values[v] = red(values[v] + v % 2 * 0.4 * lagged(values[v - 1], 1 + v % 3), 0.1 * (v % 6))
    return pd.DataFrame(values.T).add_prefix("v")


def pushes_of(driver, delays):
    return np.array(
        [(0.6 + 0.1 * (v % 5)) * (-1) ** (v // 9) * lagged(driver, d) for v, d in enumerate(delays)]
    )


def errors(result, truth=LINKS):
    return len(pairs(result.edges) ^ truth) + len(result.undirected)


@pytest.fixture
def listing_few(monkeypatch):
    """As among many more variables."""
    for module, name, value in [
        (baseline, "ALL_PAIRS", 8),
        (baseline, "RUNNERS_UP", 4),
        (spreading, "ALL_PAIRS", 8),
        (toeplitz, "NARROW", 8),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.fixture(scope="module")
def awkward():
    """With a same-step link, a link to a variance, a gap, an empty variable, and the columns out of order."""
    frame = linked(1500, 1)
    frame["v9"] += 0.5 * frame["v20"]
    frame["v4"] *= np.exp(0.4 * lagged(frame["v30"].to_numpy(), 1))
    frame.loc[100:200, "v6"] = np.nan
    frame = frame.assign(empty=np.nan).iloc[:, ::-1]
    options = {"max_lag": 3, "forbidden": "v50->*", "required": "v2->v60"}
    return frame, options, cd.discover(frame, **options)


def test_listing_few_pairs_gives_the_same_graph(awkward, listing_few):
    frame, options, whole = awkward
    few = cd.discover(frame, **options)
    assert {("v30", "v4"), ("v2", "v60")} <= pairs(few.edges)
    for table in ("edges", "undirected", "links"):
        mine, theirs = (getattr(own, table).drop(columns="p_value") for own in (few, whole))
        pd.testing.assert_frame_equal(mine, theirs, atol=0.02)
    strong = few.edges["p_value"] < 0.01
    np.testing.assert_allclose(few.edges["p_value"][strong], whole.edges["p_value"][strong], rtol=0.1)


def test_a_pair_that_is_not_listed_was_tested_all_the_same(awkward, listing_few):
    frame, options, whole = awkward
    few = cd.discover(frame, **options)
    assert few.dataset["edge_strength"].isnull().mean() > 0.5
    xr.testing.assert_equal(few.dataset["reason"], whole.dataset["reason"])
    xr.testing.assert_equal(few.dataset["score"].isnull(), whole.dataset["score"].isnull())
    assert (
        few.dataset["edge_p_value"].fillna(1) >= 0.99 * whole.dataset["edge_p_value"].fillna(1)
    ).mean() > 0.99


@pytest.mark.parametrize("suffix", ["nc", "zarr"])
def test_arrays_that_are_made_as_they_are_read_save_and_pickle(
    awkward, listing_few, suffix, tmp_path, monkeypatch
):
    monkeypatch.setattr("causaldask.output.saving.HUGE", SIZE**2 * 2)
    few = cd.discover(awkward[0], **awkward[1])
    few.save(tmp_path / f"result.{suffix}")
    for again in (cd.load(tmp_path / f"result.{suffix}"), pickle.loads(pickle.dumps(few))):
        xr.testing.assert_identical(again.dataset, few.dataset)
    few.save(tmp_path / "report.html")
    assert few.dataset["link"].sel(cause="v0", effect="v1").values.tolist() == [False, False, True, False]


@pytest.mark.parametrize("rows", [800, 70_000])
def test_whole_groups_of_targets_may_be_empty(rows, monkeypatch):
    monkeypatch.setattr(multiplying, "TASK_PRODUCTS", 2**22)
    frame = linked(rows, 14)
    frame.iloc[:, 36:] = frame.iloc[:, [0]].to_numpy()
    assert errors(cd.discover(frame, max_lag=3), {link for link in LINKS if int(link[0][1:]) < 36}) <= 2


def test_sharing_a_batch_out_and_storing_it_change_nothing(monkeypatch, tmp_path):
    frame = linked(62_000, 2)
    alone = cd.discover(frame, max_lag=3)
    monkeypatch.setattr(multiplying, "TASK_PRODUCTS", 2**22)
    with counting() as work:
        shared = cd.discover(frame, max_lag=3, store=tmp_path / "store")
    assert work.tasks["moments"] > 30 and errors(alone) <= 2
    for other in (shared, cd.assemble(tmp_path / "store")):
        pd.testing.assert_frame_equal(other.edges, alone.edges, atol=1e-5)


def test_threads_take_turns_on_a_small_sample(monkeypatch):
    busy, propose = threading.Lock(), gathering.propose

    def alone(*inputs):
        assert busy.acquire(blocking=False)
        try:
            return propose(*inputs)
        finally:
            busy.release()

    monkeypatch.setattr(gathering, "propose", alone)
    with dask.config.set(scheduler="threads", num_workers=8):
        assert errors(cd.discover(linked(1500, 17), max_lag=3)) <= 2


@pytest.mark.parametrize(("memory", "longest", "gaps"), [(0, 0, 0), (0.9, 0, 0), (0.5, 3, 0), (0.5, 1, 0.05)])
def test_a_hidden_driver_of_all_makes_next_to_no_edge(memory, longest, gaps):
    driver, delays = (
        red(noise(3, 2000, 1)[0], memory) * np.sqrt(1 - memory**2),
        np.arange(SIZE) % (longest + 1),
    )
    frame = linked(2000, 4, pushes_of(driver, delays))
    result = cd.discover(frame.mask(np.random.default_rng(0).random(frame.shape) < gaps), max_lag=3)
    assert errors(result) <= 4 and result.hidden["driver"].nunique() == 1
    lags = result.hidden.set_index("variable")["lag"].reindex(frame.columns)
    assert (lags == delays).mean() > (0.9 if memory < 0.9 else 0.5)


def test_a_faint_slow_driver_of_all_makes_next_to_no_edge():
    driver = 0.5 * red(noise(10, 1200, 1)[0], 0.96) * np.sqrt(1 - 0.96**2)
    result = cd.discover(linked(1200, 11, pushes_of(driver, [0] * SIZE)), max_lag=3)
    assert errors(result) <= 4 and len(result.hidden) > SIZE / 2


@pytest.mark.parametrize(
    ("rows", "options"), [(20_000, {}), (5000, {"season": "JJA"}), (2000, {"targets": "v1,v3,v4"})]
)
def test_a_driver_of_all_is_found_in_a_long_record_a_season_or_for_a_few_targets(rows, options):
    pushes = pushes_of(red(noise(12, rows, 1)[0], 0.5), np.arange(SIZE) % 35 // 34 * 3)
    frame = linked(rows, 13, pushes).set_axis(pd.date_range("1850", periods=rows))
    result = cd.discover(frame, max_lag=3, **options)
    asked = {link for link in LINKS if link[1] in options.get("targets", link[1]).split(",")}
    assert errors(result, asked) <= 4 and not result.hidden.empty


def test_each_half_may_have_a_driver_of_its_own():
    first, pushes = (
        np.arange(SIZE)[:, None] < SIZE // 2 + 1,
        [pushes_of(own, [0] * SIZE) for own in noise(5, 2000, 2)],
    )
    result = cd.discover(linked(2000, 6, np.where(first, *pushes)), max_lag=3)
    assert errors(result) <= 4 and result.hidden["driver"].nunique() == 2


@pytest.mark.parametrize("delay", [0, 1])
def test_a_recorded_driver_of_all_is_no_hidden_one(delay):
    driver = red(noise(7, 2000, 1)[0], 0.5)
    result = cd.discover(linked(2000, 8, pushes_of(driver, [delay] * SIZE)).assign(hub=driver), max_lag=3)
    tied = {
        frozenset(pair)
        for pair in pairs(result.edges)
        | set(zip(result.undirected["first"], result.undirected["second"], strict=True))
    }
    assert (
        result.hidden.empty
        and len(tied ^ set(map(frozenset, LINKS | {("hub", f"v{v}") for v in range(SIZE)}))) <= 5
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_a_recorded_hub_with_descendants_is_no_second_hidden_driver(seed):
    rng, driver = np.random.default_rng(seed), red(noise(15, 3000, 1)[0], 0.6)
    values = np.array(noise(16 + seed, 3000, 120)) + rng.uniform(0.4, 0.8, (120, 1)) * driver
    parents = {v: 0 if v <= 20 else rng.integers(1, min(v, 50)) for v in range(1, 120)}
    for v, parent in parents.items():
        push = rng.choice([-0.5, 0.5]) * lagged(values[parent], 1 + v % 3)
        values[v] = red(values[v] + push, rng.uniform(0.2, 0.7))
    result = cd.discover(pd.DataFrame(values.T).add_prefix("v"), max_lag=3)
    assert errors(result, {(f"v{parent}", f"v{v}") for v, parent in parents.items()}) <= 4
    assert result.hidden["driver"].nunique() == 1


def test_a_smooth_field_has_no_driver_and_links_only_near_cells():
    from scipy.ndimage import gaussian_filter

    field = gaussian_filter(np.random.default_rng(9).standard_normal((1500, 8, 8)), (0, 0.7, 0.7))
    result = cd.discover(pd.DataFrame(red(field.reshape(1500, -1))).add_prefix("v"), max_lag=2)
    ends = [*pairs(result.edges), *zip(result.undirected["first"], result.undirected["second"], strict=True)]
    cells = np.array(np.divmod(np.char.lstrip(ends, "v").astype(int), 8))
    assert result.hidden.empty and len(ends) > 100 and (np.ptp(cells, axis=2).max(axis=0) <= 2).mean() > 0.97
