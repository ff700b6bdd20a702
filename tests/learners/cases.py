"""Small series with a known graph."""

import numpy as np

CHAIN = {(0, 1, 1), (1, 2, 2)}  # (cause, effect, lag)


def chain(rows=600, variables=4, seed=0):
    """0 raises 1 after one step and 1 lowers 2 after two. Every variable remembers its last value."""
    values = np.random.default_rng(seed).standard_normal((rows, variables))
    for t in range(2, rows):
        values[t] += 0.4 * values[t - 1]
        values[t, 1] += 0.9 * values[t - 1, 0]
        values[t, 2] -= 0.9 * values[t - 2, 1]
    return values


def with_gaps(values, share, seed=0):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


def cross_links(evidence):
    return {tuple(link) for link in np.argwhere(evidence.links).tolist() if link[0] != link[1]}


def assert_same(first, second, tolerance=1e-8):
    for name, array in vars(first).items():
        other = getattr(second, name)
        if array is None or array.dtype == bool:
            np.testing.assert_array_equal(array, other, err_msg=name)
        else:
            np.testing.assert_allclose(array, other, rtol=0, atol=tolerance, err_msg=name)
