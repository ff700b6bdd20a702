"""The default method on planted graphs and on noise."""

import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from benchmarks.systems import tuned, unrelated
from tests.default.planted import CHAIN, chain, lagged, noise, pairs, red


def test_the_families_have_a_third_of_the_best_peers_errors():
    cases = {name: make(np.random.default_rng(10)) for name, make in tuned.FAMILIES.items()}
    errors = {name: cd.discover(c.frame, max_lag=c.max_lag).compare(c.truth).shd for name, c in cases.items()}
    assert sum(errors.values()) <= 20, errors
    assert errors["paper_linear"] == errors["paper_nonlinear"] == errors["unrelated"] == 0


def test_unrelated_series_seldom_show_a_link():
    runs = [cd.discover(unrelated.make(kind, s), max_lag=3) for kind in unrelated.KINDS for s in range(12)]
    assert np.mean([len(run.edges) > 0 for run in runs]) <= 0.05


@pytest.mark.parametrize("shape", [np.square, np.abs, np.cos, lambda x: np.sin(2.5 * x)])
@pytest.mark.parametrize("rows", [1500, 100_000])
def test_nonlinear_links(shape, rows):
    cause, error, other = noise(0, rows, 3)
    drive = shape(lagged(cause, 2))
    edges = cd.discover(pd.DataFrame({"a": cause, "b": 0.5 * drive / drive.std() + error, "c": other})).edges
    assert edges[["cause", "effect", "lag", "nonlinear"]].to_numpy().tolist() == [["a", "b", 2, True]]


def test_linear_links_are_seldom_called_nonlinear():
    edges = pd.concat([cd.discover(chain(seed=seed), max_lag=3).edges for seed in range(25)])
    assert edges["nonlinear"].mean() <= 0.04


def test_a_link_shows_through_values_that_a_few_extremes_dwarf():
    rng = np.random.default_rng(0)
    cause = rng.standard_normal(1000)
    cause[500] = 300
    data = pd.DataFrame({"a": cause, "b": 0.4 * lagged(cause, 1) + rng.standard_normal(1000)})
    assert pairs(cd.discover(data, max_lag=2).edges) == {("a", "b")}


def test_one_coincidence_of_extremes_is_no_link():
    a, b = noise(0, 1000, 2)
    a[500] = b[501] = 40
    assert cd.discover(pd.DataFrame({"a": a, "b": b}), max_lag=2).edges.empty


@pytest.mark.parametrize("rows", [3000, 100_000])
def test_a_shared_shift_of_level_makes_no_link(rows):
    frame = chain(rows) + 3.0 * (np.arange(rows) > 0.4 * rows)[:, None]
    assert pairs(cd.discover(frame, max_lag=3).edges) == CHAIN


def test_a_hidden_slow_driver_makes_few_links():
    def links(seed):
        hidden, *errors = noise(seed, 2000, 7)
        data = red(np.transpose(errors), 0.3) + 0.08 * red(hidden, 0.99)[:, None]
        return len(cd.discover(data, max_lag=3).edges)

    assert np.mean([links(seed) for seed in range(5)]) <= 1.5  # of 30 pairs, which all look linked to Granger


def test_a_passing_episode_is_named_and_left_out():
    frame, storm = chain(10_000), np.zeros(10_000)
    storm[4000:4500] = 3 * noise(1, 500, 1)[0]
    frame["a"] += storm
    frame["d"] += lagged(storm, 1)
    result = cd.discover(frame, max_lag=2)
    assert ("a", "d") not in pairs(result.edges)
    assert any(line.startswith("Passing episode") and "a -> d" in line for line in result.diagnostics)
