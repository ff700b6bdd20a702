from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_predict, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

from causaldask import InputError
from causaldask.forecasting.models.examples import ColumnRoles, Examples
from causaldask.forecasting.models.layers import Layers
from causaldask.forecasting.models.linear import PENALTIES, choose_penalties, fit_logistic, fit_ridge
from causaldask.forecasting.models.training import deal, train
from causaldask.forecasting.models.trees import Trees
from causaldask.forecasting.options import KINDS, model_mix, shares

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 1200, 4)).astype(np.float32)
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=len(X))


def trained(kind, x, y):
    y = y.reshape(len(y), -1)
    return train(
        kind,
        Examples(x, y, np.zeros(y.shape), np.full(len(y), np.nan), np.arange(len(y))),
        ColumnRoles.plain(x.shape[1]),
        0,
        0,
    )


@pytest.mark.parametrize("y", [Y, np.column_stack([Y, X[:, 2]])])
@pytest.mark.parametrize("model", [DecisionTreeRegressor(), RandomForestRegressor(5, random_state=0)])
def test_trees_predict_as_scikit_learn_does(model, y):
    model.fit(X, y)
    np.testing.assert_allclose(Trees.of(model).predict(NEW).squeeze(), model.predict(NEW), atol=1e-6)


def test_networks_predict_as_scikit_learn_does():
    network = MLPRegressor(random_state=0).partial_fit(X, np.column_stack([Y, X[:, 2]]))
    layers = Layers.of(network.coefs_, network.intercepts_)
    np.testing.assert_allclose(layers.predict(NEW), network.predict(NEW), atol=1e-5)


@pytest.mark.parametrize("held", [[1, 3], [0, 1, 3]])
def test_a_linear_model_of_some_classes_matches_scikit_learn(held):
    y = np.array(held)[np.digitize(Y, [0, 1][: len(held) - 1])]
    expected = LogisticRegression().fit(X.astype(float), y).predict_proba(NEW)
    chances = fit_logistic(4, X, np.column_stack([y[::-1], y]).astype(float)).predict(NEW)
    np.testing.assert_allclose(chances[:, 4:][:, held], expected, atol=1e-5)


def test_each_lead_s_ridge_is_scikit_learn_s_on_the_rows_that_it_has():
    x, scales = X[:60].astype(float), np.array([1, 1, 0.5, 0.25])
    y = np.column_stack([Y[:60], np.where(np.arange(60) % 7, 0.3 * Y[:60] + Y[60:120], np.nan)])
    penalties, errors = choose_penalties(x, y, scales)
    predicted = fit_ridge(penalties, scales, x, y).predict(NEW)
    for lead, rows in enumerate(~np.isnan(y.T)):
        own_x, own_y = x[rows] * scales, y[rows, lead]
        ridge = Ridge(penalties[lead] * rows.sum()).fit(own_x, own_y)
        np.testing.assert_allclose(predicted[:, lead], ridge.predict(NEW * scales), atol=1e-5)
        own_x, own_y = own_x - own_x.mean(axis=0), own_y - own_y.mean()
        tried = [
            cross_val_predict(Ridge(p * rows.sum(), fit_intercept=False), own_x, own_y) for p in PENALTIES
        ]
        assert errors[lead] == pytest.approx(np.square(tried - own_y).mean(axis=1).min())


def test_the_error_is_that_of_five_folds_in_time_order():
    x, y = X[:1199].astype(float), 100 * Y[:1199] + np.arange(1199)
    scores = cross_val_score(
        LinearRegression(), x, y, cv=TimeSeriesSplit(5), scoring="neg_mean_squared_error"
    )
    assert trained("linear", x, y).error == pytest.approx(np.sqrt(-scores.mean()), rel=5e-3)


def test_best_picks_the_kind_that_suits_the_block():
    x, noise = X.astype(float), 0.1 * np.random.default_rng(1).normal(size=len(X))
    targets = {"linear": x.sum(axis=1), "network": x[:, 0] * x[:, 1], "forest": np.sign(x[:, 0])}
    assert [trained("best", x, y + noise).kind for y in targets.values()] == list(targets)


@pytest.mark.parametrize("kind", KINDS)
def test_units_do_not_matter_and_a_constant_is_learned(kind):
    x = X[:300].astype(float)
    plain, scaled = trained(kind, x, Y[:300]), trained(kind, 1e-9 * x + 1e-3, 1e9 * Y[:300])
    assert scaled.error / 1e9 == pytest.approx(plain.error, rel=0.05)
    np.testing.assert_allclose(trained(kind, x, np.full(300, 1e-9)).predict(x), 1e-9, rtol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_ignores_a_feature_that_was_constant_in_its_block(kind):
    model = trained(kind, X[:300] * np.array([1.0, 1, 1, 0]), Y[:300])
    np.testing.assert_array_equal(model.predict(NEW * [1, 1, 1, 1000]), model.predict(NEW * [1, 1, 1, 0]))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(st.sampled_from(KINDS), st.integers(1, 9), min_size=1), st.integers(1, 60))
def test_kinds_keep_to_their_shares_and_more_blocks_change_no_earlier_one(mix, count):
    wanted = shares(model_mix(mix))
    dealt = deal(wanted, count)
    assert deal(wanted, count + 7)[:count] == dealt
    assert all(abs(Counter(dealt)[kind] - share * count) < 1.5 for kind, share in wanted.items())


@pytest.mark.parametrize("field", ["roots", "feature", "children"])
@pytest.mark.parametrize("index", [-1, 10**9])
def test_a_tree_index_out_of_range_is_refused(field, index):
    model = trained("forest", X[:99].astype(float), Y[:99])
    damaged = getattr(model.trees, field).copy()
    damaged.flat[0] = index
    with pytest.raises(InputError, match="damaged"):
        replace(model, trees=replace(model.trees, **{field: damaged}))
