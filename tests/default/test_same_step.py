"""Links within one time step get a direction only where the data show one."""

import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from tests.default.planted import discover, lagged, noise, pairs, red


def same_step(result):
    return pairs(result.links.query("lag == 0"))


def test_two_normal_white_series_have_no_direction():
    a, error = noise(0, 2000, 2)
    result = cd.discover(pd.DataFrame({"a": a, "b": 0.6 * a + error}), max_lag=2)
    assert result.edges.empty
    assert pairs(result.undirected) == {("a", "b")}


def test_a_hidden_common_shock_has_no_direction():
    shock, one, other = noise(0, 2000, 3)
    result = cd.discover(pd.DataFrame({"a": red(shock + one), "b": red(shock + other, 0.7)}), max_lag=2)
    assert result.edges.empty
    assert len(result.undirected) == 1


def test_a_cause_passes_on_its_own_causes():
    source, one, other = noise(0, 2000, 3)
    b = 0.7 * lagged(source, 1) + one
    result = cd.discover(pd.DataFrame({"a": source, "b": b, "c": 0.6 * b + other}), max_lag=2)
    assert same_step(result) == {("b", "c")}


def test_errors_that_are_not_normal_show_the_direction():
    cause, error = np.random.default_rng(0).uniform(-1, 1, (2, 2000))
    result = cd.discover(pd.DataFrame({"a": 0.7 * cause + error, "b": cause}))
    assert same_step(result) == {("b", "a")}
    direction = result.dataset["edge_direction"].values
    assert direction[1, 0] > 0.6 and direction[0, 1] + direction[1, 0] == pytest.approx(1)


def test_arrows_are_right_at_least_as_often_as_they_say():
    def arrows(seed):
        rng = np.random.default_rng(seed)
        values = rng.gamma(rng.choice([2, 10, 100]), size=(600, 6))
        values[:, 3:] += 0.5 * values[:, :3]
        order = rng.permutation(6)
        frame = pd.DataFrame(red(values - values.mean(axis=0), 0.3)[:, order], columns=order.astype(str))
        return cd.discover(frame, max_lag=1).edges.query("lag == 0")

    edges = pd.concat(map(arrows, range(20)))
    right = edges["effect"].astype(int) == edges["cause"].astype(int) + 3
    assert len(edges) >= 20 and edges["direction"].min() >= 0.6
    assert right.mean() >= edges["direction"].mean() - 0.1


def test_max_lag_zero_finds_links_within_the_step_alone():
    a, b, one, other = noise(1, 1500, 4)
    frame = pd.DataFrame({"a": a, "b": b, "c": 0.7 * a + 0.7 * b + one, "d": 0.6 * lagged(a, 1) + other})
    result = discover(frame, max_lag=0)
    assert pairs(result.edges) == same_step(result) == {("a", "c"), ("b", "c")}
    for options in ({"same_step": False}, {"method": "paper"}, {"min_lag": 1}):
        with pytest.raises(cd.InputError, match="max_lag"):
            cd.discover(frame, max_lag=0, **options)


def test_a_collider_orients_its_causes_and_the_link_beyond():
    a, b, one, other = noise(0, 3000, 4)
    c = 0.7 * a + 0.7 * b + one
    result = cd.discover(pd.DataFrame({"a": a, "b": b, "c": c, "d": 0.6 * c + other}), max_lag=2)
    assert same_step(result) == {("a", "c"), ("b", "c"), ("c", "d")}


def test_a_chain_alone_seldom_gets_a_direction():
    def oriented(seed):
        a, one, other = noise(seed, 1000, 3)
        b = 0.7 * a + one
        result = cd.discover(pd.DataFrame({"a": a, "b": b, "c": 0.7 * b + other}), max_lag=2)
        assert len(same_step(result)) + len(result.undirected) >= 2
        return len(same_step(result)) / 2

    assert np.mean([oriented(seed) for seed in range(20)]) <= 0.1


def test_knowledge_settles_a_direction():
    a, error = noise(0, 2000, 2)
    data = pd.DataFrame({"a": a, "b": 0.6 * a + error})
    assert same_step(cd.discover(data, required="b->a")) == {("b", "a")}
    assert same_step(cd.discover(data, forbidden="b->a")) == {("a", "b")}
    assert cd.discover(data, targets="b").edges.empty
    assert cd.discover(data, same_step=False).undirected.empty


def test_a_slow_cause_that_acts_within_the_step_is_an_edge():
    def found(seed):
        cause, error = noise(seed, 400, 2)
        cause = red(cause, 0.92)
        return cd.discover(pd.DataFrame({"a": cause, "b": red(0.17 * cause + error, 0.6)}), max_lag=3)

    assert np.mean([pairs(found(seed).edges) == {("a", "b")} for seed in range(20)]) >= 0.85
