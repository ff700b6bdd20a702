from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from causaldask import InputError
from causaldask.forecasting.models.layers import Layers, fit_linear
from causaldask.forecasting.models.training import deal, train
from causaldask.forecasting.models.trees import Trees
from causaldask.forecasting.options import KINDS, model_mix, shares

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 1200, 4)).astype(np.float32)
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * RNG.normal(size=len(X))


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), RandomForestRegressor(5, random_state=0)])
def test_trees_predict_as_scikit_learn_does(model):
    model.fit(X, Y)
    np.testing.assert_allclose(Trees.of(model, 0).predict(NEW)[:, 0], model.predict(NEW), atol=1e-6)


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), RandomForestClassifier(5, random_state=0)])
def test_trees_give_an_absent_class_no_chance(model):
    model.fit(X, 2 * (Y > 0))
    chances = Trees.of(model, 3).predict(NEW)
    np.testing.assert_allclose(chances[:, [0, 2]], model.predict_proba(NEW), atol=1e-6)
    assert not chances[:, 1].any()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_networks_predict_as_scikit_learn_does(classes):
    if classes:
        network = MLPClassifier(random_state=0).partial_fit(
            X, np.arange(len(X)) % classes, classes=range(classes)
        )
        expected = network.predict_proba(NEW)
    else:
        network = MLPRegressor(random_state=0).partial_fit(X, Y)
        expected = network.predict(NEW)[:, None]
    layers = Layers.of(network.coefs_, network.intercepts_, classes)
    np.testing.assert_allclose(layers.predict(NEW), expected, atol=1e-5)


@pytest.mark.parametrize("held", [[1, 3], [0, 1, 3]])
def test_a_linear_model_of_some_classes_matches_scikit_learn(held):
    y = np.array(held)[np.digitize(Y, [0, 1][: len(held) - 1])]
    expected = LogisticRegression().fit(X.astype(float), y).predict_proba(NEW)
    np.testing.assert_allclose(fit_linear(4, X, y).predict(NEW)[:, held], expected, atol=1e-5)


def test_the_error_is_that_of_five_folds_in_time_order():
    x, y = X[:1199].astype(float), 100 * Y[:1199] + np.arange(1199)
    scores = cross_val_score(
        LinearRegression(), x, y, cv=TimeSeriesSplit(5), scoring="neg_mean_squared_error"
    )
    assert train("linear", x, y, 0, 0).error == pytest.approx(np.sqrt(-scores.mean()), rel=1e-3)


def test_best_picks_the_kind_that_suits_the_block():
    x, noise = X.astype(float), 0.1 * np.random.default_rng(1).normal(size=len(X))
    targets = {"linear": x.sum(axis=1), "network": x[:, 0] * x[:, 1], "forest": np.sign(x[:, 0])}
    assert [train("best", x, y + noise, 0, 0).kind for y in targets.values()] == list(targets)


@pytest.mark.parametrize("kind", KINDS)
def test_units_do_not_matter_and_a_constant_is_learned(kind):
    x = X[:300].astype(float)
    plain, scaled = train(kind, x, Y[:300], 0, 0), train(kind, 1e-9 * x + 1e-3, 1e9 * Y[:300], 0, 0)
    assert scaled.error / 1e9 == pytest.approx(plain.error, rel=0.05)
    np.testing.assert_allclose(train(kind, x, np.full(300, 1e-9), 0, 0).predict(x), 1e-9, rtol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_ignores_a_feature_that_was_constant_in_its_block(kind):
    model = train(kind, X[:300] * np.array([1.0, 1, 1, 0]), Y[:300], 0, 0)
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
    model = train("forest", X[:99].astype(float), Y[:99], 0, 0)
    damaged = getattr(model.trees, field).copy()
    damaged.flat[0] = index
    with pytest.raises(InputError, match="damaged"):
        replace(model, trees=replace(model.trees, **{field: damaged}))
