"""Effects among many variables, against the planted system's own responses."""

import numpy as np
import pandas as pd
import pytest

import causaldask as cd
from tests.default.planted import lagged, noise, red

SIZE, HORIZON, MEMORY, SLOPE = 48, 4, 0.4, 0.5
CHAINED = [v for v in range(SIZE) if v % 4]
GRAPH = [(f"v{v - 1}", f"v{v}", 1) for v in CHAINED] + [(f"v{v}", f"v{v}", 1) for v in range(SIZE)]
STEP = MEMORY * np.eye(SIZE)
STEP[CHAINED, np.subtract(CHAINED, 1)] = SLOPE
TRUE = np.array([np.linalg.matrix_power(STEP, lag) for lag in range(HORIZON + 1)])  # (lag, effect, cause)


def chains(pushes=0):
    """Each of four variables drives the next."""
    values = np.array(noise(0, 2000, SIZE)) + pushes
    for v in range(SIZE):
        values[v] = red(values[v] + (v in CHAINED) * SLOPE * lagged(values[v - 1], 1), MEMORY)
    return pd.DataFrame(values.T).add_prefix("v")


def with_truth(effects):
    table = effects.table
    effect, cause = (table[end].str[1:].astype(int) for end in ("effect", "cause"))
    return table.assign(true=TRUE[table["lag"], effect, cause])


@pytest.fixture(scope="module")
def every_pair():
    return cd.effects(chains(), graph=GRAPH, horizon=HORIZON)


def test_a_push_moves_its_own_chain_and_nothing_else(every_pair):
    table = with_truth(every_pair)
    assert (table.query("true == 0")[["total", "low", "high"]] == 0).all(axis=None)
    assert (table["total"] - table["true"]).abs().max() < 0.1
    assert table.query("true != 0").eval("low <= true <= high").mean() > 0.88


def test_asking_for_one_pair_changes_neither_it_nor_the_influences(every_pair):
    one = cd.effects(chains(), graph=GRAPH, horizon=HORIZON, cause="v4", effect="v6")
    same = every_pair.table.query("cause == 'v4' and effect == 'v6'")
    np.testing.assert_allclose(one.table[["total", "low", "high"]], same[["total", "low", "high"]])
    few, many = (own.influence.select_dtypes("number") for own in (one, every_pair))
    np.testing.assert_allclose(few, many, rtol=0.05)


def test_a_hidden_driver_of_all_biases_no_effect():
    table = with_truth(cd.effects(chains(red(noise(1, 2000, 1)[0], 0.6) * 0.7), max_lag=2, horizon=HORIZON))
    assert (table["total"] - table["true"]).abs().max() < 0.12
    assert table.query("true != 0").eval("low <= true <= high").mean() > 0.88
