"""The two-phase vote on the paper's systems, and the shape of its task graph."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import combine_pvalues
from statsmodels.tsa.api import VAR

import causaldask as cd
from causaldask.execution.graph import kind_of
from tests.core.support import AS_GIVEN, METHODS, PLANTED, assert_same, chain, counting, monthly, pairs, write

LEARNERS = ("granger", "pcmci", "dbn")


@pytest.mark.parametrize(
    ("system", "rows", "partitions"), [("paper-linear", 240_000, 48), ("paper-nonlinear", 50_000, 5)]
)
def test_recovers_the_papers_systems(system, rows, partitions):
    data, truth = cd.simulate(system, rows=rows)
    result = cd.discover(data, method="paper", partitions=partitions)
    assert result.compare(truth).shd == 0
    assert result.dataset["ballot"].shape == (3, partitions, 5, 5)


def test_the_seven_baselines_are_settings_of_one_pipeline():
    """Each learner alone on each slice gives the ballots; the votes are then counted by hand."""
    data, cross = cd.simulate("paper-linear", rows=3000).data, ~np.eye(5, dtype=bool)

    def graph(rows=slice(None), partitions=1, **options):
        found = cd.discover(data.isel(time=rows), method="paper", partitions=partitions, **options)
        return found.dataset["edge"].values

    slices = [slice(start, start + 600) for start in range(0, 3000, 600)]
    alone = np.array([graph(learners=[name]) for name in LEARNERS])
    ballots = np.array([[graph(rows, learners=[name]) for rows in slices] for name in LEARNERS])
    data_votes = ballots.sum(axis=1) >= 3
    assert (
        (alone[0] != alone[2]).any() and (ballots[1, 0] != ballots[1, 1]).any() and not alone[:, ~cross].any()
    )

    for name, expected in zip(LEARNERS, data_votes, strict=True):
        np.testing.assert_array_equal(graph(partitions=5, learners=[name]), expected)
    np.testing.assert_array_equal(graph(), alone.sum(axis=0) >= 2)
    np.testing.assert_array_equal(graph(partitions=5), data_votes.sum(axis=0) >= 2)
    np.testing.assert_array_equal(
        graph(partitions=5, order="algorithm-first"), (ballots.sum(axis=0) >= 2).sum(axis=0) >= 3
    )


def test_p_values_are_statsmodels_in_each_partition_combined_by_fisher():
    frame = chain(900)
    result = cd.discover(frame, learners=["granger"], partitions=3, max_lag=2, **AS_GIVEN)
    fits = [VAR(frame.iloc[a:b].reset_index(drop=True)).fit(2) for a, b in pairwise(range(0, 901, 300))]
    for cause, effect in [("a", "b"), ("z", "c"), ("c", "a")]:
        expected = combine_pvalues([fit.test_causality(effect, cause).pvalue for fit in fits]).pvalue
        found = result.dataset["edge_p_value"].sel(cause=cause, effect=effect).item()
        assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_shared_cycle_and_trend_make_no_edges_unless_they_are_kept():
    steps = np.arange(1800)[:, None]
    frame = monthly(chain(1800)) + 2 * np.cos(2 * np.pi * steps / 12 + np.arange(4)) + steps / 600
    assert pairs(cd.discover(frame, method="paper", partitions=3)) == PLANTED
    assert len(cd.discover(frame, partitions=3, **AS_GIVEN).edges) > 6


def test_votes_carry_lag_and_signed_strength():
    edges = cd.discover(chain(12_000), method="paper", learners=["pcmci"], partitions=6).edges
    edges = edges.set_index(["cause", "effect"]).loc[[("a", "b"), ("b", "c")]]
    assert edges["lag"].tolist() == [1, 2]
    # Given its own parent, each cause has unit variance, as has the noise.
    np.testing.assert_allclose(edges["strength"], np.array([0.8, -0.8]) / np.sqrt(1.64), atol=0.02)
    assert edges["stability"].tolist() == [1, 1] and edges["votes"].tolist() == [1, 1]


def test_a_partition_without_data_abstains_and_is_reported():
    frame = chain(3000)
    frame.iloc[600:2400] = np.nan
    result = cd.discover(frame, method="paper", partitions=5)
    assert pairs(result) == PLANTED
    assert result.dataset["ballot"].sel(cause="a", effect="b").values.tolist() == [[1, -1, -1, -1, 1]] * 3
    assert any(line.startswith("granger abstained in 3 of 5 partitions") for line in result.account)


def test_a_variable_that_is_stuck_for_a_while_abstains_alone():
    frame = chain(3000)
    frame.loc[:1799, "c"] = 1.0
    result = cd.discover(frame, method="paper", learners=["granger"], partitions=5)
    ballots = result.dataset["ballot"].sel(learner="granger")
    assert ballots.sel(cause="b", effect="c").values.tolist() == [-1, -1, -1, 1, 1]
    assert ballots.sel(cause="a", effect="b").values.tolist() == [1] * 5
    assert any(line.startswith("left out c") and "3 of 5" in line for line in result.account)


def test_one_task_per_learner_and_partition_and_one_read_per_chunk(tmp_path):
    path = write(chain(600_000), tmp_path / "data.zarr", chunk=200_000)
    with counting() as work:
        cd.discover(path, method="paper", learners=["granger", "dbn"], partitions=7)
    assert (work.tasks["learn-granger"], work.tasks["learn-dbn"], work.tasks["load"]) == (7, 7, 7)
    assert sorted(span[1:] for span in work.reads) == list(pairwise(range(0, 600_001, 200_000)))


@pytest.mark.parametrize("method", METHODS)
def test_delayed_reads_no_values_until_computed(method, tmp_path):
    path = write(chain(1000), tmp_path / "data.zarr")
    expected, values = cd.discover(path, method=method), path / "a" / "c" / "0"
    content = values.read_bytes()
    values.write_bytes(b"unreadable")
    lazy = cd.delayed(path, method=method)
    values.write_bytes(content)
    assert {"read", "learn-pcmci", "algorithm-vote"} <= set(map(kind_of, lazy.dask))
    assert_same(lazy.compute(), expected)


def test_delayed_refuses_a_place_that_it_would_ignore():
    with pytest.raises(cd.InputError, match="where it is computed"):
        cd.delayed(chain(100), workers=2)
