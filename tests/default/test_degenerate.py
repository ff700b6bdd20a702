"""Columns that are barely time series give a result or a clear error, and never a numerical warning."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import causaldask as cd

ODD = {
    "plain": lambda x, t: x,
    "sine": lambda x, t: np.sin(0.3 * t),
    "ramp": lambda x, t: 1.0 * t,
    "sawtooth": lambda x, t: t % 7.0,
    "rare": lambda x, t: 1.0 * (x > 2.5),
    "dormant": lambda x, t: np.where(t < len(t) // 2, 0, x),
    "late": lambda x, t: np.where(t < 0.9 * len(t), np.nan, x),
    "alternate": lambda x, t: np.where(t % 2, np.nan, x),
    "huge": lambda x, t: 1e30 * x,
    "tiny": lambda x, t: 1e-30 * x,
    "offset": lambda x, t: x + 1e12,
    "explosive": lambda x, t: np.exp(5 * x),
    "smooth": lambda x, t: x.cumsum().cumsum(),
    "held": lambda x, t: np.repeat(x, 10)[: len(t)],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["auto", "paper"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(list(ODD)), min_size=2, max_size=5), st.sampled_from([20, 60, 500, 3000]))
@example(["ramp", "plain"], 140_000)
@example(["smooth", "dormant", "plain"], 140_000)
def test_odd_columns(method, kinds, rows):
    noise = np.random.default_rng(rows).standard_normal((len(kinds), rows))
    data = np.column_stack([ODD[kind](x, np.arange(rows)) for kind, x in zip(kinds, noise, strict=True)])
    with suppress(cd.InputError):
        edges = cd.discover(data, method=method).edges
        assert edges["strength"].abs().le(1).all()
