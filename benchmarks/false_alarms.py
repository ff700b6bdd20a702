"""How often the default reports any link among unrelated series.

Each run draws 3 to 12 variables and 200 to 1,500 rows, and has `max_lag=3`. A directed link is a row of
`edges`. The error rate also covers same-step links of unknown direction, so those are counted beside it.
One kind has few runs: a true rate of 5% shows there as anything from 1% to 10%.
"""

import numpy as np

import causaldask as cd
from benchmarks.harness import Figure
from benchmarks.systems import unrelated

TIMED = False
RUNS = 75


def measure(quick: bool = False) -> list[Figure]:
    runs, shares = 1 if quick else RUNS, {}
    for kind in unrelated.KINDS:
        results = (cd.discover(unrelated.make(kind, seed), max_lag=3) for seed in range(runs))
        found = np.array([(len(result.edges), len(result.undirected)) for result in results])
        shares[kind] = np.array([np.mean(found[:, 0] > 0), found.any(axis=1).mean()])
    shares["**all**"] = np.mean(list(shares.values()), axis=0)
    return [
        Figure(
            f"{kind}, {runs} runs of each kind" if "*" in kind else kind,
            f"{directed:.1%} directed",
            f"{either:.1%} of any sort",
            target="5%",
        )
        for kind, (directed, either) in shares.items()
    ]
