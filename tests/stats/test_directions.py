"""Orientation by rules, against every graph that fits; and by the shapes of distributions."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from causaldask.stats.non_normality import (
    entropy_log_odds,
    negentropy,
    skew_statistic,
    skewness,
    standardised,
)
from causaldask.stats.orientation import oriented_by_rules

SIZE = 5


def open_triples(arrows):
    linked = arrows | arrows.T
    return [
        (one, middle, other, bool(arrows[one, middle] and arrows[other, middle]))
        for one, middle, other in permutations(range(SIZE), 3)
        if linked[one, middle] and linked[other, middle] and not linked[one, other]
    ]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from(list(combinations(range(SIZE), 2))), min_size=3), st.permutations(range(SIZE)))
def test_the_arrows_are_those_that_all_equivalent_graphs_share(links, labels):
    truth = np.zeros((SIZE, SIZE), bool)
    for cause, effect in links:
        truth[labels[cause], labels[effect]] = True
    linked, triples = truth | truth.T, open_triples(truth)
    ordered = (linked & np.less.outer(rank, rank) for rank in permutations(range(SIZE)))
    shared = np.all([graph for graph in ordered if open_triples(graph) == triples], axis=0)
    adjacent = {variable: np.flatnonzero(row).tolist() for variable, row in enumerate(linked)}
    assert oriented_by_rules(adjacent, triples, SIZE) == set(map(tuple, np.argwhere(shared)))


@pytest.mark.parametrize(("collider", "arrow"), [(True, (1, 0)), (False, (0, 1))])
def test_a_lagged_cause_orients_a_link(collider, arrow):
    arrows = oriented_by_rules({0: [1, 2], 1: [0]}, [(2, 0, 1, collider)], 2)
    assert arrows == {arrow}


def test_a_link_between_two_colliders_gets_no_arrow():
    path = {0: [1], 1: [0, 2], 2: [1, 3], 3: [2]}
    arrows = oriented_by_rules(path, [(0, 1, 2, True), (1, 2, 3, True)], 4)
    assert arrows == {(0, 1), (3, 2)}


def linked_pair(distribution, slope, seed=0, rows=3000):
    cause, error = distribution.rvs(size=(2, rows), random_state=seed)
    return standardised(cause), standardised(slope * cause + error)


@pytest.mark.parametrize("slope", [0.7, -0.7])
@pytest.mark.parametrize("distribution", [stats.uniform(), stats.laplace(), stats.expon()])
def test_entropy_favours_the_true_order(distribution, slope):
    cause, effect = linked_pair(distribution, slope)
    assert entropy_log_odds(cause, effect) > 10
    assert entropy_log_odds(effect, cause) == pytest.approx(-entropy_log_odds(cause, effect))


def test_skew_favours_the_true_order():
    cause, effect = linked_pair(stats.expon(), 0.5)
    assert skew_statistic(cause, effect) > 3
    assert skew_statistic(effect, cause) == pytest.approx(-skew_statistic(cause, effect))


def test_normal_values_favour_neither_order():
    samples = [linked_pair(stats.norm(), 0.7, seed, 500) for seed in range(200)]
    z_scores = [skew_statistic(*pair) for pair in samples]
    assert abs(np.mean(z_scores)) < 0.25 and 0.7 < np.std(z_scores) < 1.2
    assert np.mean([abs(entropy_log_odds(*pair)) > 5 for pair in samples]) < 0.05


def test_shapes_are_measured_as_scipy_does():
    values = standardised(stats.gamma(20).rvs(50_000, random_state=0))
    assert skewness(values) == pytest.approx(stats.skew(values) * np.sqrt(50_000 / 6))
    exact = stats.norm(scale=np.sqrt(20)).entropy() - stats.gamma(20).entropy()
    assert exact / 2 < negentropy(values) < exact  # two moments bound it from below
    assert not standardised(np.full(5, 3.0)).any()
