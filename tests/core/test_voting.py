"""The rules of the majority vote, on scripted ballots that can be counted by hand."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causaldask as cd
from causaldask.ensemble.ballot import Ballot
from causaldask.ensemble.paper.majority import Rule, vote_over_partitions
from causaldask.ensemble.paper.tally import Tally
from causaldask.ensemble.weights import weigh
from tests.core.support import AS_GIVEN, METHODS, PLANTED, Scripted, chain, numbered, pairs, vote


@pytest.mark.parametrize(
    ("scripts", "options", "kept"),
    [
        (["yyyn"], {}, True),
        (["yynn"], {}, False),
        (["yyyy", "nnnn"], {}, False),
        (["yyyy", "yyyn", "nnnn"], {}, True),
        (["ynnn"], {"threshold": 0.2}, True),
        (["yyyn"], {"threshold": 0.75}, False),
        (["yyn"], {"threshold": 2 / 3}, False),
        (["ynn"], {"threshold": 1 / 3}, False),
        (["yyn"], {"threshold": 2 / 3, "order": "algorithm-first"}, False),
        (["yyn"], {"threshold": 0.66}, True),
        (["y---"], {}, True),
        (["yn--"], {}, False),
        (["yyyy", "----"], {}, True),
    ],
)
def test_a_vote_needs_more_than_the_threshold_of_those_who_vote(scripts, options, kept):
    assert pairs(vote(*scripts, **options)) == ({("x", "y")} if kept else set())


@pytest.mark.parametrize(
    ("scripts", "winner"), [(["yyn", "nyy", "nnn"], "data-first"), (["yyn", "ynn", "nyn"], "algorithm-first")]
)
def test_the_order_of_the_two_votes_matters(scripts, winner):
    for order in ("data-first", "algorithm-first"):
        assert len(vote(*scripts, order=order).edges) == (order == winner)


def test_an_edge_reports_its_votes():
    edge = vote("yyyy", "yyn-", "ynnn", "----").edges.iloc[0]
    assert (edge["lag"], edge["votes"]) == (2, 2)
    assert edge["stability"] == pytest.approx((1 + 2 / 3) / 2)
    assert edge[["voter0", "voter1", "voter2"]].tolist() == [True, True, False]
    assert edge.isna()["voter3"]


def test_ballots_keep_their_place_through_a_deep_tree():
    script = "".join(np.random.default_rng(0).choice(list("yyn-"), 150))
    ballots = vote(script).dataset["ballot"].sel(cause="x", effect="y").values[0]
    assert "".join("ny-"[code] for code in ballots) == script


def test_with_no_ballot_there_is_no_result():
    with pytest.raises(cd.InputError, match=r"no link can be tested.*the script says so"):
        vote("--")


def test_a_failing_task_is_an_error_that_names_its_place():
    with pytest.raises(ZeroDivisionError, match="learner voter1 on partition 3"):
        vote("yyyy", "yy!y")


@pytest.mark.parametrize(
    ("heuristic", "errors", "expected"),
    [
        ("equal", [1, 2, 3, 4], [1 / 4] * 4),
        ("weighted", [1, 2, 3, 4], [9 / 30, 8 / 30, 7 / 30, 6 / 30]),
        ("weighted", [1, np.nan, 3], [3 / 4, 0, 1 / 4]),
        ("weighted", [0, 0], [1 / 2, 1 / 2]),
        ("weighted", [5], [1]),
        ("top-half", [4, 1, 3, 2], [0, 1 / 2, 0, 1 / 2]),
        ("top-half", [3, 1, 2], [0, 1 / 2, 1 / 2]),
        ("top-half", [1, 2, 2, 3], [1 / 3, 1 / 3, 1 / 3, 0]),
        ("top-half", [np.nan, np.nan], [1 / 2, 1 / 2]),
    ],
)
def test_heuristics(heuristic, errors, expected):
    np.testing.assert_allclose(weigh(np.array(errors, float), heuristic), expected)


@pytest.mark.parametrize("heuristic", ["h1", "h3"])
def test_partitions_that_forecast_better_carry_the_vote(heuristic):
    frame = numbered(4)
    frame.loc[2:99, "y"] += 3 * (frame["x"] - frame["x"].round()).shift(2)
    frame.loc[50:51, "y"] = 0
    options = {**AS_GIVEN, "learners": [Scripted("yynn")], "partitions": 4}
    assert not len(cd.discover(frame, **options).edges)
    result = cd.discover(frame, heuristic=heuristic, **options)
    errors = result.dataset["forecast_error"].values[0]
    expected = (2 * errors.sum() - errors[:2].sum()) / errors.sum() / 3 if heuristic == "h1" else 1
    assert result.edges["stability"].tolist() == pytest.approx([expected])


def test_the_forecast_error_is_that_of_five_folds_in_time_order():
    frame = numbered(1).iloc[:48]
    result = cd.discover(frame, learners=[Scripted("y")], heuristic="weighted", **AS_GIVEN)
    x, y = frame.to_numpy().T

    def error(target, *causes):
        design, squares = np.column_stack([np.ones(45), *causes]), 0
        for fold in np.split(np.arange(45), 5):
            slopes = np.linalg.lstsq(np.delete(design, fold, 0), np.delete(target, fold))[0]
            squares += ((target - design @ slopes)[fold] ** 2).sum()
        return np.sqrt(squares / 45) / target.std()

    assert result.dataset["forecast_error"].item() == pytest.approx(
        (error(x[3:]) + error(y[3:], x[1:-2])) / 2
    )


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(order=st.permutations(range(7)), split=st.integers(1, 6))
def test_merge_order_changes_nothing(order, split):
    rng, shape, tallies = np.random.default_rng(0), (3, 3, 3), []
    for number in range(7):
        p_value = rng.uniform(size=shape)
        evidence = cd.Evidence(p_value < 0.3, rng.uniform(-1, 1, shape), p_value, tested=p_value[0] < 0.8)
        tallies.append(Tally.of(number, Ballot.of(evidence, np.ones(3, bool), np.ones(shape, bool))))
    shuffled = [tallies[number] for number in order]
    merged = reduce(add, shuffled[:split]) + reduce(add, shuffled[split:])
    found, expected = (vote_over_partitions(Rule(), tally) for tally in (merged, reduce(add, tallies)))
    np.testing.assert_array_equal(found.tally.votes, expected.tally.votes)
    for name in ("share", "link_share", "strength", "p_value", "pair_p_value"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name))


class Correlation:
    """A user's own learner."""

    def learn(self, partition):
        values = (partition.values - partition.values.mean(axis=0)) / partition.values.std(axis=0)
        lags = range(partition.max_lag + 1)
        strength = np.stack([values[: len(values) - k].T @ values[k:] / len(values) for k in lags], axis=2)
        return cd.Evidence((np.abs(strength) > 0.56) & (np.array(lags) > 0), strength)


@pytest.mark.parametrize("learner", [Correlation, Correlation(), f"{__name__}.Correlation"])
def test_a_users_learner_votes(learner):
    result = cd.discover(chain(3000), method="paper", learners=[learner], partitions=3)
    assert pairs(result) == PLANTED and result.edges["Correlation"].all()
    assert result.edges["p_value"].isna().all()


def test_a_users_learner_is_run_even_under_a_built_in_name():
    assert pairs(cd.discover(numbered(1), learners=[Scripted("y", "granger")], **AS_GIVEN)) == {("x", "y")}


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "must return Evidence"),
        (cd.Evidence(np.ones((4, 4), bool)), r"shape \(4, 4\), not \(4, 4, 4\)"),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_a_learner_that_returns_the_wrong_thing_is_told(returned, message, method):
    class Wrong:
        def learn(self, partition):
            return returned

    with pytest.raises(cd.InputError, match=message):
        cd.discover(chain(100), method=method, learners=[Wrong()], max_lag=3)
