"""A user's learner joins the default method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causaldask as cd
from tests.default.planted import CHAIN, LONG, chain, discover, pairs

CORE = ["granger", "pcmci", "dbn"]
lengths = pytest.mark.parametrize("rows", [900, LONG])


@dataclass(frozen=True)
class Regressor:
    """A vector autoregression by statsmodels."""

    with_p_values: bool = True
    name = "mine"

    def learn(self, partition):
        frame, lags = pd.DataFrame(partition.values), range(1, partition.max_lag + 1)
        past = sm.add_constant(pd.concat([frame.shift(lag) for lag in lags], axis=1).to_numpy())
        p_value = np.full((frame.shape[1], frame.shape[1], partition.max_lag + 1), np.nan)
        for effect in frame:
            fit = sm.OLS(frame[effect].to_numpy(), past, missing="drop").fit()
            p_value[:, effect, 1:] = fit.pvalues[1:].reshape(len(lags), -1).T
        return cd.Evidence(p_value < 1e-4, p_value=p_value if self.with_p_values else None)


@dataclass(frozen=True)
class Always:
    says: bool
    p_value: float | None = None
    name = "mine"

    def learn(self, partition):
        shape = (partition.values.shape[1],) * 2 + (partition.max_lag + 1,)
        return cd.Evidence(np.full(shape, self.says), p_value=self.p_value and np.full(shape, self.p_value))


@dataclass(frozen=True)
class Raises:
    error: type
    name = "mine"

    def learn(self, partition):
        raise self.error("not today")


@lengths
@pytest.mark.parametrize("with_p_values", [True, False])
@pytest.mark.parametrize("others", [[], CORE], ids=["alone", "with others"])
def test_it_votes_and_the_method_stays(others, with_p_values, rows):
    result = discover(chain(rows, seed=41), learners=[*others, Regressor(with_p_values)], max_lag=2)
    assert result.settings["method"] == "auto" and list(result.weights) == [*others, "mine"]
    assert sorted(result.edges[["cause", "effect", "lag", "sign"]].to_numpy().tolist()) == [
        ["a", "b", 1, 1],
        ["b", "c", 2, -1],
    ]
    assert result.edges["mine"].all() and (result.edges["votes"] == len(others) + 1).all()
    assert not result.ranking.query("not kept")["mine"].any()


@lengths
def test_it_gets_clean_values_in_the_order_of_the_columns(rows):
    seen, frame = [], chain(rows, seed=42)[list("dbca")]

    class Watcher:
        def learn(self, partition):
            seen.append(partition)
            return Always(False).learn(partition)

    raw = 280 + 10 * (frame + 3 * np.cos(2 * np.pi * np.arange(rows) / 24)[:, None])
    raw.iloc[100, 1], raw.iloc[200, 2] = np.nan, -9999
    discover(
        raw.set_index(pd.date_range("2001", periods=rows, freq="h")), learners=[*CORE, Watcher()], max_lag=2
    )
    assert sum(len(own.values) for own in seen) >= rows
    (values,) = (own.values for own in seen if np.isnan(own.values[100:201]).any())
    assert np.argwhere(np.isnan(values[:rows][:800])).tolist() == [[100, 1], [200, 2]]
    assert not values.flags.writeable
    assert np.nanstd(values, axis=0) == pytest.approx(1, abs=0.1)
    assert (pd.DataFrame(values[:800], columns=frame.columns).corrwith(frame) > 0.95).all()


@lengths
@pytest.mark.parametrize(
    "learner", [Always(True), Always(True, 1e-30), Always(False), Always(False, 1.0)], ids=str
)
def test_one_that_says_the_same_of_everything_changes_no_edge(learner, rows):
    result = discover(chain(rows, seed=43), learners=[*CORE, learner], max_lag=2)
    assert pairs(result.edges) == CHAIN and result.undirected.empty


def test_links_without_p_values_must_pass_a_test():
    assert pairs(discover(chain(900, seed=43), learners=[Always(True)], max_lag=2).edges) == CHAIN


@lengths
def test_one_that_abstains_has_no_vote_and_the_account_says_why(rows):
    frame = chain(rows, seed=44)
    result, without = (
        discover(frame, learners=CORE + own, max_lag=2) for own in ([Raises(cd.Untestable)], [])
    )
    assert result.edges["mine"].isna().all()
    pd.testing.assert_frame_equal(result.edges.drop(columns="mine"), without.edges)
    assert any("mine" in line and "not today" in line for line in result.account)


def test_with_no_vote_there_is_no_result():
    with pytest.raises(cd.InputError, match="not today"):
        discover(chain(300), learners=[Raises(cd.Untestable)])


def test_one_that_fails_stops_the_run_and_is_named():
    with pytest.raises(ZeroDivisionError, match="learner mine"):
        discover(chain(300), learners=[*CORE, Raises(ZeroDivisionError)])


@pytest.mark.parametrize(("rows", "partitions"), [(900, None), (1500, 3), (LONG, 3)])
def test_its_votes_are_assembled_from_a_store(rows, partitions, tmp_path):
    frame, options = chain(rows, seed=45), {"max_lag": 2, "partitions": partitions}
    first = discover(frame, learners=[*CORE, Regressor()], store=tmp_path, **options)
    pd.testing.assert_frame_equal(cd.assemble(tmp_path).ranking, first.ranking)
    fresh = discover(frame, learners=["dbn", Regressor()], **options)
    pd.testing.assert_frame_equal(cd.assemble(tmp_path, learners="dbn,mine").ranking, fresh.ranking)
    if partitions:
        assert pairs(cd.assemble(tmp_path, learners="mine", start=rows // 4).edges) == CHAIN
    else:
        with pytest.raises(cd.InputError, match="mine saw the record whole"):
            cd.assemble(tmp_path, start=rows // 4)


def test_it_takes_part_in_the_bootstrap():
    ranking = discover(chain(600, seed=46), learners=[Regressor()], max_lag=2, bootstrap=6).ranking
    assert pairs(ranking.query("frequency > 0.8")) == CHAIN
