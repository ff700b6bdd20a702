"""Why a pair is no edge, what could have been missed, and how often a link comes back."""

import dask
import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from causaldask.execution.graph import kind_of
from tests.default.planted import CHAIN, LONG, chain, discover, lagged, noise, pairs, reason


def test_each_pair_says_why_it_was_not_kept():
    e = noise(51, 2000, 6)
    b = 0.7 * lagged(e[0], 1) + e[1]
    frame = pd.DataFrame(
        {"a": e[0], "b": b, "c": 0.6 * b + e[2], "u": e[3], "v": 0.6 * e[3] + e[4], "flat": 1.0}
    )
    result = discover(frame)
    expected = {
        ("a", "b"): "kept",
        ("b", "a"): "not significant",
        ("c", "b"): "points the other way",
        ("u", "v"): "direction unknown",
        ("v", "u"): "direction unknown",
        ("flat", "a"): "untested",
    }
    assert {pair: reason(result, *pair) for pair in expected} == expected
    ranking = result.ranking
    assert len(ranking) == 30 and ranking["kept"].equals(ranking["reason"] == "kept")
    assert ranking["kept"].is_monotonic_decreasing and ranking["score"].between(0, 1).all()


def test_a_link_too_weak_to_keep_still_ranks_high():
    def place(seed):
        values = noise(seed, 300, 5)
        values[1] += 0.13 * lagged(values[0], 1)
        ranking = cd.discover(pd.DataFrame(values.T, columns=list("abcde")), max_lag=2).ranking
        return ranking.query("cause == 'a' and effect == 'b'").index[0]

    assert np.median([place(seed) for seed in range(11)]) <= 3


def test_a_link_of_the_detectable_strength_is_found_about_four_times_in_five():
    def run(seed, strength):
        values = noise(seed, 400, 3)
        values[1] += strength / np.sqrt(1 - strength**2) * lagged(values[0], 1)
        return cd.discover(pd.DataFrame(values.T, columns=list("abc")), max_lag=2)

    empty = run(0, 0)
    assert "may have been missed" in str(empty)
    found = [("a", "b") in pairs(run(seed, empty.detectable["b"]).edges) for seed in range(1, 41)]
    assert 0.65 <= np.mean(found) <= 0.95


@pytest.mark.parametrize("rows", [800, LONG])
def test_the_bootstrap_gives_frequencies_and_changes_nothing_else(rows):
    frame = chain(rows, seed=52)
    ranking = discover(frame, max_lag=2, bootstrap=8).ranking
    assert pairs(ranking.query("frequency == 1")) == CHAIN
    assert ranking.query("not kept")["frequency"].mean() < 0.1
    pd.testing.assert_frame_equal(ranking.drop(columns="frequency"), discover(frame, max_lag=2).ranking)


def test_a_marginal_link_comes_back_at_times_and_the_seed_decides_when():
    cause, error = noise(53, 500, 2)
    past = lagged(cause, 1)
    # The sample's own correlation is set to 0.13, which is about what the test needs.
    frame = pd.DataFrame({"a": cause, "b": error + (0.13 - past @ error / (past @ past)) * past})

    def frequencies(seed, scheduler):
        with dask.config.set(scheduler=scheduler):
            return cd.discover(frame, max_lag=1, bootstrap=20, seed=seed).dataset["frequency"]

    first = frequencies(1, "sync")
    assert 0.2 < first.sel(cause="a", effect="b") < 0.9
    assert first.equals(frequencies(1, "threads")) and not first.equals(frequencies(2, "sync"))


def test_the_replicates_are_tasks():
    kinds = [kind_of(key) for key in cd.delayed(chain(300), bootstrap=100).dask]
    assert kinds.count("bootstrap") > 1


def test_the_papers_method_refuses_a_bootstrap():
    with pytest.raises(cd.InputError, match="bootstrap belongs to the default method"):
        cd.discover(chain(300), method="paper", bootstrap=5)
