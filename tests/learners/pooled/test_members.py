"""The default method's learners, each alone, against the libraries and planted links."""

import numpy as np
import pytest
from statsmodels.tsa.api import VAR
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from causaldask.learners.pooled.hidden import HiddenDrivers
from causaldask.learners.pooled.pcmci_plus import PooledPCMCIPlus
from causaldask.learners.pooled.ridge import ShrinkageGranger
from causaldask.learners.pooled.sparse import SparseNetwork
from causaldask.learners.pooled.trees import BoostedTrees
from tests.learners.pooled.records import opinion_of, simulated, square

MEMORY = {(variable, variable, 1): 0.4 for variable in range(4)}
GRAPHS = {
    "lagged chain": MEMORY | {(0, 1, 1): 0.4, (1, 2, 2): -0.4, (2, 3, 1): 0.3},
    "common cause": MEMORY | {(0, 1, 1): 0.5, (0, 2, 2): 0.5},
    "same-step chain": MEMORY | {(0, 1, 0): 0.5, (1, 2, 0): 0.5, (3, 0, 2): 0.4},
    "collider": {(0, 2, 0): 0.6, (1, 2, 0): -0.6, (2, 3, 0): 0.5},
    "no direction": {(0, 1, 0): 0.6, (2, 3, 1): 0.3},
}
CROSS = ~np.eye(4, dtype=bool)


def found(p_value, level=1e-3):
    return {(cause, effect) for cause, effect in np.argwhere(p_value < level).tolist() if cause != effect}


def test_with_many_rows_the_shrinkage_test_is_the_classical_one():
    links = {(v, v, 1): 0.2 for v in range(4)} | {
        (0, 1, 1): 0.4,
        (1, 2, 1): 0.4,
        (2, 3, 1): 0.4,
        (3, 0, 1): 0.4,
    }
    values = simulated(links | {(0, 2, 1): 0.02}, 4, 20_000, 0)
    ours, fit = square(opinion_of(ShrinkageGranger(), values, 1).lagged.p_value), VAR(values.T).fit(1)
    theirs = fit.pvalues[1:]
    moderate = CROSS & (theirs > 1e-20)
    assert found(ours, 1e-20) == found(theirs, 1e-20) and moderate.sum() == 8
    np.testing.assert_allclose(np.log(ours[moderate]), np.log(theirs[moderate]), rtol=0.1, atol=0.3)


def test_with_more_lagged_values_than_rows_the_shrinkage_test_keeps_its_level_and_its_power():
    opinions = [
        opinion_of(ShrinkageGranger(), simulated({(0, 1, 2): 1.5}, 30, 80, seed), 3) for seed in range(6)
    ]
    p_values, unrelated = np.array([square(own.lagged.p_value) for own in opinions]), ~np.eye(28, dtype=bool)
    assert np.mean(p_values[:, 2:, 2:][:, unrelated] < 0.05) < 0.06
    assert np.median(p_values[:, 0, 1]) < 1e-3


@pytest.mark.parametrize("name", GRAPHS)
def test_pcmci_plus_finds_what_tigramite_does(name):
    values = simulated(GRAPHS[name], 4, 1500, 1)
    graph = PCMCI(DataFrame(values.T), ParCorr()).run_pcmciplus(tau_max=2, pc_alpha=1e-3)["graph"]
    ours = opinion_of(PooledPCMCIPlus(), values, 2)
    lagged = {(cause, effect) for cause, effect, lag in GRAPHS[name] if lag and cause != effect}
    assert found(square(ours.lagged.p_value)) == found((graph[..., 1:] == "").all(axis=2)) == lagged
    linked = square(ours.same_step.p_value) < 1e-3
    np.testing.assert_array_equal(linked, graph[..., 0] != "")
    assert {pair for pair in ours.arrows if linked[pair]} == found(graph[..., 0] != "-->")


@pytest.mark.parametrize(
    "learner", [ShrinkageGranger(), PooledPCMCIPlus(), SparseNetwork()], ids=lambda own: own.name
)
def test_p_values_of_unrelated_series_hold_their_level(learner):
    p_values = [
        square(opinion_of(learner, simulated(MEMORY, 4, 200, seed), 2).lagged.p_value)[CROSS]
        for seed in range(40)
    ]
    assert np.mean(np.array(p_values) < 0.05) <= 0.07  # two standard errors above 5%, for 480 tests


@pytest.mark.parametrize(
    ("shape", "causes"),
    [(lambda x: np.sin(6 * x[0]), [0]), (lambda x: np.sign(x[:3]).prod(axis=0), [0, 1, 2])],
    ids=["fast wave", "three signs"],
)
def test_trees_find_what_no_term_expresses(shape, causes):
    values = np.random.default_rng(2).standard_normal((4, 4000))
    values[3] = 0.5 * values[3] + np.roll(shape(values), 1)
    expected, trees = {(cause, 3) for cause in causes}, opinion_of(BoostedTrees(), values, 1)
    assert found(square(trees.lagged.p_value)) == trees.beyond_linear == expected
    assert {claim.lag for claim in trees.claims.values()} == {1}
    assert not found(square(opinion_of(SparseNetwork(), values, 1).lagged.p_value))


@pytest.mark.parametrize("learner", [BoostedTrees(), HiddenDrivers()], ids=lambda own: own.name)
@pytest.mark.parametrize("name", ["lagged chain", "common cause"])
def test_the_costly_learners_abstain_on_a_plain_linear_system(learner, name):
    opinion = opinion_of(learner, simulated(GRAPHS[name], 4, 1500, 3), 2)
    assert np.isnan(square(opinion.lagged.p_value)).all() and not opinion.drivers
