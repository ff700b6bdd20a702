"""Small fields with known links, and ways to check what was found."""

from functools import cache

import numpy as np

from benchmarks._network_fields import matches, planted

TWO_LINKS = ((0, 1, 1), (2, 3, 3))


@cache
def small(links=TWO_LINKS, seed=0, steps=400, weights=(0.55, 0.7), **changes):
    """On 20 x 40 cells. Callers must not change it."""
    return planted(seed, links, lats=20, steps=steps, radius=14, smoothness=6, weights=weights, **changes)


def assert_finds(network, truth, within=14):
    """Each true link once, with its lag and sign, and no other."""
    found = network.teleconnections
    ours, theirs = matches(found, truth, within).nonzero()
    assert len(truth) and len(found) == len(truth) and sorted(theirs) == list(range(len(truth))), found
    assert found["lag"][ours].tolist() == truth["lag"][theirs].tolist()
    np.testing.assert_array_equal(np.sign(found["strength"][ours]), np.sign(truth["weight"][theirs]))
