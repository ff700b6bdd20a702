"""The tests beneath the learners, against direct computation and against their stated level."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.learners.base import Partition
from causaldask.learners.registry import resolve
from causaldask.stats.binned import equal_width_bins
from causaldask.stats.lagged import LaggedSeries
from causaldask.stats.products import LaggedProducts
from causaldask.stats.rcot import RCoT
from tests.learners.cases import cross_links, with_gaps


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    rows=st.sampled_from([300, 1001, 30_011]),
    variables=st.sampled_from([1, 2, 5, 17, 40]),
    depth=st.integers(0, 9),
    gaps=st.sampled_from([0, 0.01, 0.3]),
    season=st.sampled_from([1, 0.6]),
)
def test_correlations_equal_those_of_the_built_columns(rows, variables, depth, gaps, season):
    random = np.random.default_rng(rows + depth)
    values = with_gaps(random.standard_normal((rows, variables)).cumsum(axis=0) + 1e4, gaps)
    in_season, columns = random.random(rows) < season, random.integers(variables * (depth + 1), size=4)
    steps = depth + np.flatnonzero(in_season[depth:])
    table = values[steps[:, None] - columns // variables, columns % variables]
    table = table[~np.isnan(table).any(axis=1)]
    matrix, count = LaggedProducts(LaggedSeries(values, depth, in_season)).correlation(columns)
    assert count == len(table)
    np.testing.assert_allclose(matrix, np.corrcoef(table.T), atol=1e-10)


@pytest.mark.parametrize("scale", [1, 0.1, 1e-9, 7e5])
def test_values_on_a_bin_edge_fall_in_the_upper_bin_at_any_scale(scale):
    values = np.array([0, 1, 2, 3, 4, 5, np.nan])[:, None] * scale + 3 * scale
    assert equal_width_bins(values, 5).tolist() == [[0, 1, 2, 3, 4, 4, 5]]


INDEPENDENT = {
    "curves": lambda z, e, f: (z[0] ** 2 + e, np.cos(2 * z[0]) + np.abs(z[1]) + 0.5 * f),
    "products": lambda z, e, f: (z[0] * z[1] + e, z[0] * z[1] + f),
    "nearly determined": lambda z, e, f: (z.sum(axis=0) + 0.1 * e, z.sum(axis=0) + 0.1 * f),
    "noise inside": lambda z, e, f: (np.tanh(z.mean(axis=0) + e / 2), (z.mean(axis=0) + f / 2) ** 3),
    "shared variance": lambda z, e, f: (e * np.abs(z[0]), f * np.abs(z[0])),
}


@pytest.mark.parametrize("kind", INDEPENDENT)
@pytest.mark.parametrize(("rows", "runs", "band"), [(600, 300, (0.01, 0.09)), (10_000, 40, (0, 0.15))])
def test_rcot_holds_its_level(kind, rows, runs, band):
    rejected = 0
    for seed in range(runs):
        *z, e, f = np.random.default_rng([seed, rows]).standard_normal((5, rows))
        values = np.column_stack([*z, *INDEPENDENT[kind](np.array(z), e, f)])
        rejected += RCoT(LaggedSeries(values, 0), seed)(np.arange(5)[None])[1][0] < 0.05
    assert band[0] <= rejected / runs <= band[1]


@pytest.mark.parametrize("shape", [np.square, np.abs, np.cos])
def test_rcot_finds_even_functions_that_partial_correlation_misses(shape):
    values = np.random.default_rng(1).standard_normal((1000, 3))
    values[2:, 1] += 0.7 * shape(values[:-2, 0])
    partition = Partition(values, 2, alpha=1e-3)
    assert cross_links(resolve("pcmci-rcot").learn(partition)) == {(0, 1, 2)}
    assert not cross_links(resolve("pcmci").learn(partition))


@pytest.mark.parametrize("name", ["granger", "pcmci"])
def test_level_holds_on_noise_with_gaps(name):
    found = []
    for seed in range(12):
        values = with_gaps(np.random.default_rng(seed + 1).standard_normal((600, 6)), 0.05)
        found.append(resolve(name).learn(Partition(values, 2)).p_value[:, :, 1:] < 0.05)
    assert 0.03 < np.mean(found) < 0.07
