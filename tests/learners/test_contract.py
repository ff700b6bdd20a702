"""What every learner promises."""

import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causaldask.learners.base import Evidence, Partition, Untestable
from causaldask.learners.registry import LEARNERS, resolve
from tests.learners.cases import CHAIN, assert_same, chain, cross_links, with_gaps

FAST = ["granger", "pcmci", "pcmci-rcot", "dbn"]
STRICT = 1e-4
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:causaldask")


def learn(name, values, max_lag=2, alpha=STRICT, **question):
    values.flags.writeable = False
    return resolve(name).learn(Partition(values, max_lag, alpha, **question))


@pytest.mark.parametrize("name", LEARNERS)
def test_finds_a_planted_chain_with_its_signs(name):
    learner = pickle.loads(pickle.dumps(resolve(name)))
    evidence = learn(learner, chain(2000))
    assert cross_links(evidence) == CHAIN or (name == "lpcmci" and cross_links(evidence) == {(0, 1, 1)})
    assert evidence.strength is None or evidence.strength[0, 1, 1] > 0 > evidence.strength[1, 2, 2]
    assert 0 < learner.cost(100, 3, 2) < learner.cost(10_000, 30, 2)


@pytest.mark.parametrize(
    "name",
    [
        *(f"tigramite:{method}" for method in ("fullci", "bivci", "pcalg")),
        *(f"tigramite:pcmciplus:{test}" for test in ("robust_parcorr", "parcorr_wls", "parcorr_mult")),
        *(f"tigramite:pcmci:{test}" for test in ("gsquared", "regression_ci", "pairwise_ci")),
        *(f"pgmpy:{how}" for how in ("hill-climb:k2", "hill-climb:bic-g", "greedy:bdeu", "ges", "pc")),
        "pcmci-plus:rcot",
    ],
)
def test_other_methods_find_a_strong_link(name):
    assert (0, 1, 1) in cross_links(learn(name, chain(500, 3)[:, :2], 1))


@pytest.mark.parametrize("name", [*FAST, "pcmci-plus"])
@settings(derandomize=True, max_examples=8, deadline=None)
@given(order=st.permutations(range(5)), seed=st.integers(0, 99), gaps=st.sampled_from([0, 0.02]))
def test_column_order_changes_nothing_even_with_ties(name, order, seed, gaps):
    values = np.round(chain(300, 5, seed))
    values[:, 4] = values[:, 0] + 1e-3 * values[:, 3]  # falls in the same bins as variable 0
    values = with_gaps(values, gaps)
    first, second = learn(name, values, alpha=0.05), learn(name, values[:, order], alpha=0.05)
    moved = {key: array[np.ix_(order, order)] for key, array in vars(first).items() if array is not None}
    assert_same(Evidence(**moved), second, 1e-5)


@pytest.mark.parametrize("name", LEARNERS)
def test_offsets_and_scales_change_nothing(name):
    values = chain(400)
    moved = values * [1, 1e-8, 1e7, 3] + [1e8, 0, 0, -1e8]
    assert_same(learn(name, values), learn(name, moved), 1e-3 if "rcot" in name else 1e-6)


def test_hash_seed_does_not_settle_pgmpys_ties():
    script = (
        "from tests.learners.test_contract import *\n"
        "values = chain(300, 3)[:, [0, 1, 0, 0]] + 1e-9 * chain(300, 4, 1)\n"
        "print(sorted(cross_links(learn('pgmpy:hill-climb', values, 1))))"
    )
    runs = [
        subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, stdout=-1)
        for seed in "12"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second
    assert b", 1, 1)" in first


@pytest.mark.parametrize("name", LEARNERS)
def test_too_few_rows_says_how_many_are_needed(name):
    with pytest.raises(Untestable, match=r"needs at least \d+ consecutive rows") as refusal:
        learn(name, chain(8))
    assert learn(name, chain(int(str(refusal.value).split()[4]))).tested.any()
    for hopeless in chain(1), np.where(np.arange(90)[:, None] % 3, np.nan, chain(90)):
        with pytest.raises(Untestable):
            learn(name, hopeless, allowed=np.broadcast_to(np.arange(3) > 0, (4, 4, 3)))


@pytest.mark.parametrize("name", LEARNERS)
def test_forbidden_links_are_not_reported(name):
    allowed = np.ones((4, 4, 3), bool)
    allowed[0, 1] = False
    evidence = learn(name, chain(1500), allowed=allowed)
    assert not evidence.links[0, 1].any()
    assert not evidence.tested[0, 1]
    assert evidence.links[1, 2, 2] or name == "lpcmci"
    assert not learn(name, chain(100), allowed=np.zeros_like(allowed)).links.any()


@pytest.mark.parametrize("name", FAST)
def test_only_effects_in_season_count(name):
    values, summer = np.random.default_rng(0).standard_normal((3000, 2)), np.arange(3000) % 12 < 3
    values[1:, 1] += 2 * values[:-1, 0] * summer[1:]
    assert cross_links(learn(name, values, in_season=summer)) == {(0, 1, 1)}
    assert not cross_links(learn(name, values, in_season=~summer))


@pytest.mark.parametrize("name", [*FAST, "pcmci-plus", "statsmodels", "pgmpy"])
def test_a_gappy_variable_does_not_starve_the_others(name):
    values = chain(1500)
    values[:, 3] = with_gaps(values[:, 3], 0.9)
    evidence = learn(name, values)
    assert cross_links(evidence) == CHAIN
    assert evidence.tested[:3, :3].all()


@pytest.mark.parametrize("name", FAST)
def test_abstains_on_variables_that_never_overlap(name):
    values = chain(2000, 5)
    values[:1000, 3] = values[990:, 4] = np.nan
    evidence = learn(name, values)
    assert cross_links(evidence) >= CHAIN
    assert not evidence.tested[3, 4]
    assert not evidence.tested[4, 3]


@pytest.mark.parametrize("name", FAST)
def test_no_lag_crosses_the_gap_between_members(name):
    members = np.random.default_rng(0).standard_normal((400, 8, 2))
    members[:, -2:] = np.nan
    members[1:, 0, 1] = members[:-1, -3, 0] = 3 * members[:-1, -3, 0]
    assert not cross_links(learn(name, members.reshape(-1, 2)))
    assert (0, 1, 1) in cross_links(learn(name, members[:, :-2].reshape(-1, 2)))


@pytest.mark.parametrize("name", [*FAST, "pcmci-plus", "lpcmci", "pgmpy"])
@pytest.mark.parametrize("extra", ["sine", "counter", "copy", "lone spike"])
def test_collinear_lags_give_numbers(name, extra):
    values, time = chain(1200), np.arange(1200)
    columns = {
        "sine": np.sin(time / 5),
        "counter": time,
        "copy": np.roll(values[:, 2], 1),
        "lone spike": time == 0,
    }
    values[:, 3] = columns[extra]
    evidence = learn(name, values, 3)
    assert cross_links(evidence) >= CHAIN or name == "lpcmci"
    assert not evidence.links[3, :2].any()
    assert extra != "copy" or name == "lpcmci" or evidence.links[2, 3, 1]
    for array in evidence.strength, evidence.p_value:
        assert array is None or np.isfinite(array[:, :, 1:][evidence.tested]).all()


def test_statsmodels_abstains_on_collinear_lags():
    with pytest.raises(Untestable, match="determine one another"):
        learn("statsmodels", np.column_stack([chain(200), np.arange(200)]))


@pytest.mark.parametrize("name", FAST[:2] + FAST[3:])
def test_memory_stays_near_the_partitions_size(name):
    values = np.random.default_rng(0).standard_normal((400_000, 5))
    learn(name, values[:100])
    tracemalloc.start()
    learn(name, values, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * values.nbytes


def test_same_step_links_are_directed_only_where_the_data_say():
    values = np.random.default_rng(0).standard_normal((2000, 5))
    values[:, 2] += values[:, 0] + values[:, 1]
    values[:, 4] += values[:, 3]
    assert cross_links(learn("pcmci-plus", values, 1)) == {(0, 2, 0), (1, 2, 0), (3, 4, 0), (4, 3, 0)}


def test_lpcmci_does_not_take_a_hidden_driver_for_a_cause():
    values = np.random.default_rng(0).standard_normal((4000, 3))
    for t in range(2, 4000):
        values[t, :2] += 0.6 * values[t - 1, :2] + values[[t - 1, t - 2], 2]
    assert (0, 1, 1) in cross_links(learn("pcmci", values[:, :2]))
    assert not cross_links(learn("lpcmci", values[:, :2]))


@pytest.mark.parametrize(
    ("variables", "curved", "same_as"), [(3, False, "pcmci"), (3, True, "pcmci-rcot"), (21, True, "pcmci")]
)
def test_pcmci_auto_takes_rcot_for_a_few_plainly_nonlinear_variables(variables, curved, same_as):
    values = chain(1000, variables)
    values[1:, 2] += curved * values[:-1, 0] ** 2
    evidence = learn("pcmci:auto", values)
    assert_same(evidence, learn(same_as, values))
    assert evidence.links[0, 2, 1] == (same_as == "pcmci-rcot")
