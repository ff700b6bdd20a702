"""Planted teleconnections and winds are found, and nothing else is."""

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter

import causaldask as cd
from benchmarks._network_fields import distance, flow_correlations, matches
from tests.maps.fields import as_field
from tests.network.fields import assert_finds, small

CHAIN, COMMON_SOURCE = ((0, 1, 1), (1, 2, 1)), ((0, 1, 1), (0, 2, 2))


@pytest.fixture(scope="module")
def network():
    return cd.network(small().field)


def test_finds_each_link_with_its_lag_sign_and_patches(network):
    field, _, truth = small()
    assert_finds(network, truth)
    north, east = (own.values for own in xr.broadcast(field.lat, field.lon))
    for number, planted in zip(*matches(network.teleconnections, truth).nonzero(), strict=True):
        link = truth.iloc[planted]
        assert network.teleconnections["coefficient"][number] == pytest.approx(link["weight"], rel=0.4)
        for name, end in (("source", "from"), ("target", "to")):
            ours = network.dataset[name].values[number] == 1
            true = distance(north, east, link[f"{end}_lat"], link[f"{end}_lon"]) < 14
            assert (ours & true).sum() >= 0.5 * (ours | true).sum()


def test_the_flow_is_the_wind_in_degrees_per_step():
    field, wind, _ = small(steps=900)
    network = cd.network(field)
    assert min(flow_correlations(network.dataset, wind)) > 0.9
    assert (network.dataset["flow_east"] * wind["u"]).sum() / (wind["u"] ** 2).sum() == pytest.approx(
        9, rel=0.2
    )
    assert network.dataset["persistence"].median() == pytest.approx(0.75, abs=0.05)
    np.testing.assert_array_equal(network.dataset["flow_north"].isnull(), wind["v"].isnull())


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("links", [CHAIN, COMMON_SOURCE, ((0, 2, 1), (1, 2, 2)), ((0, 1, 1), (1, 0, 2))])
def test_chains_common_sources_two_sources_and_feedback(links, seed):
    weights = (0.3, 0.35) if links[1][1] == 0 else (0.8, 0.9)  # strong feedback would be unstable
    field, _, truth = small(links, seed, 700, weights, kept=0.6)
    assert_finds(cd.network(field), truth)


def test_the_series_of_a_chain_go_on_to_discover():
    network = cd.network(small(CHAIN, 0, 700, (0.8, 0.9), kept=0.6).field)
    assert len(network.series) == 3
    edges = cd.discover(network.series, max_lag=3).edges
    assert set(
        zip(network.teleconnections["from_patch"], network.teleconnections["to_patch"], strict=True)
    ) <= set(zip(edges["cause"], edges["effect"], strict=True))


@pytest.mark.parametrize(
    "field",
    [
        lambda seed: small((), seed, 200).field,
        lambda seed: small((), seed, 200, kept=0.99).field,
        lambda seed: np.exp(small((), seed, 200, tails=4).field / 4),
        lambda seed: small((), seed, 200).field.rolling(time=12).mean(),
    ],
    ids=["plain", "random walks", "outliers", "running means"],
)
def test_fields_without_teleconnections(field):
    assert sum(len(cd.network(field(seed)).teleconnections) for seed in range(3)) == 0


def test_a_field_at_rest_has_next_to_no_flow():
    values = lfilter([1], [1, -0.6], np.random.default_rng(0).standard_normal((400, 12, 24)), axis=0)
    assert abs(cd.network(as_field(values)).dataset["flow_east"]).max() < 0.02 * 15


def test_a_fast_wind_is_no_teleconnection():
    values = np.random.default_rng(0).standard_normal((400, 12, 48))
    for step in range(1, len(values)):
        values[step] += 0.8 * np.roll(values[step - 1], 3, axis=1)
    network = cd.network(as_field(values, (-41, 41), (0, 352.5)))
    assert network.teleconnections.empty


def test_one_cell_to_one_cell_in_a_rough_field():
    values = lfilter([1], [1, -0.3], np.random.default_rng(0).standard_normal((500, 12, 24)), axis=0)
    values[2:, 9, 20] -= 0.5 * values[:-2, 3, 4]
    network = cd.network(as_field(values))
    assert network.teleconnections[["from_lat", "from_lon", "to_lat", "to_lon", "lag"]].values.tolist() == [
        [-25, 60, 35, 300, 2]
    ]
    assert network.dataset["source"].sum() == network.dataset["target"].sum() == 1
    assert cd.network(as_field(values), reach=130).teleconnections.empty
    assert cd.network(as_field(values), max_lag=5).teleconnections["lag"].tolist() == [2]


def test_a_season_and_a_condition_pick_the_effects():
    field = as_field(np.random.default_rng(0).standard_normal((900, 8, 12)))
    winter = field.time.dt.month.isin([12, 1, 2])
    field[:, 6, 9] += (field[:, 1, 2].shift(time=1, fill_value=0) * winter).values
    assert len(cd.network(field, season="DJF").teleconnections) == 1
    assert cd.network(field, season="MAM").teleconnections.empty
    assert cd.network(field, where=winter).teleconnections["samples"].tolist() == [223]
