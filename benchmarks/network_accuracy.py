"""How many planted teleconnections `network` finds, how many it invents, and how well it finds the wind.

A link is found if both ends lie within 12 degrees of the true ones, and the lag and sign are right. Any other
link that is reported is false, also a second one for the same patches. The search was tuned on other seeds of
the first kinds of field. Other seeds of the fresh kind led to one change, the widening of targets.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import causaldask as cd
from benchmarks._network_fields import CHAINS, COMMON_SOURCES, Planted, flow_correlations, matches, planted
from benchmarks._network_fresh import fresh
from benchmarks.harness import Figure

FIRST_SEED = 400
STRONG, SMALL = (0.6, 0.9), {"lats": 24, "steps": 300, "links": []}
FEW_FALSE = "a false link in at most 5% of runs"
# What makes the field from a seed, the runs, and the target.
CASES = {
    "45 x 90 cells, 900 steps": (planted, 4, "95% found, 5% false, flow 0.9"),
    "The same, 600 steps": (partial(planted, steps=600), 4, "80% found"),
    "Chains": (partial(planted, links=CHAINS, weights=STRONG, steps=600), 4, FEW_FALSE),
    "Common sources": (partial(planted, links=COMMON_SOURCES, weights=STRONG, steps=600), 4, FEW_FALSE),
    "No teleconnection, 24 x 48 cells, 300 steps": (partial(planted, **SMALL), 40, FEW_FALSE),
    "The same, nearly random walks": (partial(planted, kept=0.99, **SMALL), 20, FEW_FALSE),
    "Fresh fields with a chain and a common source": (fresh, 12, ""),
    "Fresh fields with no teleconnection": (partial(fresh, linked=False, steps=400), 12, FEW_FALSE),
}


def score(job: str, make: Callable[[int], Planted], runs: int, target: str = "") -> Figure:
    found, true, false, flows = 0, 0, [], []
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        field, wind, truth = make(seed)
        network = cd.network(field)
        ours = network.teleconnections
        right = matches(ours, truth) & (ours[["lag"]].to_numpy() == truth["lag"].to_numpy())
        right &= ours[["strength"]].to_numpy() * truth["weight"].to_numpy(float) > 0
        found, true = found + right.any(axis=0).sum(), true + len(truth)
        false.append(len(ours) - right.any(axis=0).sum())
        flows.append(flow_correlations(network.dataset, wind))
    errors = f"{sum(false)} false, in {np.count_nonzero(false)} of {runs} runs"
    flow = "flow correlates {:.2f} east, {:.2f} north".format(*np.mean(flows, axis=0))
    return Figure(job, f"{found} of {true} found; {errors}; {flow}" if true else errors, target=target)


def measure(quick: bool = False) -> list[Figure]:
    if quick:
        return [score("20 x 40 cells, 300 steps", partial(planted, lats=20, steps=300, radius=14), 1)]
    return [score(job, *case) for job, case in CASES.items()]
