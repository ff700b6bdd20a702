"""Errors on systems with a known graph: the structural Hamming distance (SHD), as a mean over three seeds.

Only `max_lag` is given to causaldask. Beside it stands the best of nine settings of statsmodels and
tigramite, picked for each family with hindsight. The default was tuned with the first 15 families in view.
The 12 fresh ones were written afterwards.
"""

import numpy as np
import pandas as pd

import causaldask as cd
from benchmarks._peer_graphs import graphs
from benchmarks.harness import Figure
from benchmarks.systems import fresh, tuned
from benchmarks.systems.case import Case
from causaldask.discovery.accuracy import accuracy

OURS = {
    "default": {},
    "default, weighted": {"heuristic": "weighted"},
    "default, top-half": {"heuristic": "top-half"},
    "paper": {"method": "paper"},
}


def errors(case: Case) -> dict[str, int]:
    peers = {
        name: accuracy(edges, case.truth).shd for name, edges in graphs(case.frame, case.max_lag).items()
    }
    return peers | {
        name: cd.discover(case.frame, max_lag=case.max_lag, **options).compare(case.truth).shd
        for name, options in OURS.items()
    }


def rows(title: str, families: dict, seeds: int, target: str) -> list[Figure]:
    table = pd.DataFrame(
        {
            name: pd.DataFrame([errors(make(np.random.default_rng(seed))) for seed in range(seeds)]).mean()
            for name, make in families.items()
        }
    )
    peers = table.drop(list(OURS))
    best = peers.min().sum()
    return [
        *(
            Figure(name, f"{ours:.1f}", f"{peers[name].idxmin()}: {peers[name].min():.1f}")
            for name, ours in table.loc["default"].items()
        ),
        *(
            Figure(
                f"**All {title}: {name}**",
                f"{total:.1f}",
                f"best per family: {best:.1f}",
                f"{total / max(best, 1):.2f}x the errors",
                target if name == "default" else "",
            )
            for name, total in table.loc[list(OURS)].sum(axis=1).items()
        ),
    ]


def measure(quick: bool = False) -> list[Figure]:
    if quick:
        return rows("quick", {"food_web": fresh.food_web}, 1, "")
    return rows("tuned", tuned.FAMILIES, 3, "0.33x") + rows("fresh", fresh.FAMILIES, 3, "0.5x")
