import numpy as np
import pytest

from causaldask.preprocessing.preprocessor import Steps, preprocess
from causaldask.preprocessing.trends import find_trends
from tests.preprocessing.support import PLAIN, cleaned, members, noise, opened


@pytest.mark.parametrize(
    ("rows", "slopes"), [(600, ()), (70, (0.5,)), (600, (0.95,)), (600, (1,)), (600, (1.75, -0.78))]
)
def test_noise_seldom_loses_more_than_a_line(rows, slopes):
    trends = [find_trends(noise(rows, 8, *slopes, seed=seed)) for seed in range(60)]
    assert sum(found.degree > 1 for found in trends) <= 3
    assert np.mean([found.shows for found in trends]) < 0.04


def test_stationary_noise_mostly_keeps_even_its_line():
    assert np.mean([find_trends(noise(1000, 8, 0.7, seed=seed)).degree for seed in range(60)]) < 0.2


def test_an_undated_trend_of_one_deviation_is_removed_from_all():
    assert (
        find_trends(noise(600, 8, 0.6) + np.linspace(0, 1.25, 600)[:, None] * (np.arange(8) < 2)).degree == 1
    )


def test_warming_that_no_test_would_find_is_removed():
    weather, time = noise(900, 5, 0.9), np.linspace(0, 1, 900)[:, None]
    np.testing.assert_allclose(cleaned(weather + time, "MS")[1], cleaned(weather, "MS")[1], atol=1e-9)


@pytest.mark.parametrize(
    "shape", [lambda t: t**3, lambda t: np.maximum(t - 0.6, 0) * 2.5, lambda t: np.tanh(9 * t - 5) / 2]
)
def test_curved_warming_leaves_no_shared_part(shape):
    weather, forced = noise(1800, 5, 0.7) * 0.15, shape(np.linspace(0, 1, 1800))[:, None]
    fitted, values = cleaned(weather + forced, "MS")
    assert fitted.curved.any()
    assert np.corrcoef(values.T)[np.triu_indices(5, 1)].mean() < 0.04


def test_ties_are_not_broken_by_a_trend_that_does_not_show():
    random = np.random.default_rng(0)
    rain = random.exponential(5, 3000) * (random.random(3000) < 0.3)
    data = np.c_[
        np.full(3000, 0.1), rain, random.integers(0, 3, 3000), np.arange(3000) / 99 + noise(3000, 1)[:, 0]
    ]
    values = cleaned(data, "D")[1]
    assert [len(np.unique(column)) for column in values.T] == [len(np.unique(column)) for column in data.T]


def by_member(rows, count, *slopes):
    return noise(rows, count * 6, *slopes).reshape(rows, count, 6).transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("rows", "count", "slope"), [(21, 46, 0), (21, 46, 0.8), (21, 46, 1), (50, 500, 0.4)]
)
def test_short_members_keep_their_own_swings(rows, count, slope):
    data = by_member(rows, count, slope)
    fitted, clean = preprocess(opened(members(data)), PLAIN)
    assert not fitted.normals.centred.any()
    assert np.ptp(data - clean.values.reshape(data.shape), axis=0).max() < 1e-9


@pytest.mark.parametrize(("rows", "count", "size"), [(21, 46, 1), (21, 46, 30), (20, 1000, 0.4), (8, 200, 2)])
def test_short_members_with_offsets_are_centred(rows, count, size):
    offsets = size * noise(count, 1, seed=3)[:, :, None] * [1, 1, 1, 0, 0, 0]
    fitted, clean = preprocess(
        series := opened(members(by_member(rows, count, 0.3) + offsets)), Steps(), gap=2
    )
    assert fitted.normals.centred.tolist() == [True] * 3 + [False] * 3
    assert np.isfinite(clean.values).all(1).sum() == rows * count == len(clean.values) - 2 * (count - 1)
    assert "removed each member's own mean from v0, v1, v2" in fitted.account(series, clean.cleaning)


def test_long_members_lose_their_own_cycles_and_trends():
    weather, time, own = by_member(480, 4, 0.5), np.arange(480)[:, None], np.arange(1, 5)[:, None, None]
    forced = own * (10 + time / 200 + np.sin(np.pi * time / 6 + own))
    values = preprocess(opened(members(weather + forced, "MS")), PLAIN)[1].values
    assert (values - weather.reshape(-1, 6)).std() < 0.25
