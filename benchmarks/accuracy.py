"""Errors on the systems that the default was tuned on: the mean structural Hamming distance (SHD).

causaldask is given only `max_lag`, and not even that where the delays are long. Beside it stands the best of
nine settings of Granger's test, PCMCI and PCMCI+, picked for each family with hindsight. The peers get
anomalies of dated series, and look 100 steps back where the delays are long. PCMCI and PCMCI+ run on this
package's fast tests, which give tigramite's p-values.
PCMCI+ skips the families with over 100 lagged columns.
"""

import numpy as np
import pandas as pd

import causaldask as cd
from benchmarks._peer_graphs import graphs
from benchmarks.harness import Figure
from benchmarks.systems import realistic, tuned, varied
from benchmarks.systems.case import Case
from causaldask.discovery.accuracy import accuracy

TIMED = False
SEEDS = 3
OURS = ["SHD", "false", "edges"]


def errors(case: Case) -> dict[str, int]:
    result = cd.discover(case.data, max_lag=case.max_lag)
    found = result.compare(case.truth)
    ours = dict(zip(OURS, (found.shd, len(found.extra), len(result.edges)), strict=True))
    return ours | {name: accuracy(edges, case.truth).shd for name, edges in graphs(case).items()}


def rows(title: str, families: dict, seeds: int, target: str = "", false_target: str = "") -> list[Figure]:
    table = pd.DataFrame(
        {
            name: pd.DataFrame([errors(make(np.random.default_rng(seed))) for seed in range(seeds)]).mean()
            for name, make in families.items()
        }
    )
    peers, (total, false, edges) = table.drop(OURS), table.loc[OURS].sum(axis=1)
    best = peers.min().sum()
    return [
        *(
            Figure(name, f"{ours:.1f}", f"{peers[name].idxmin()}: {peers[name].min():.1f}")
            for name, ours in table.loc["SHD"].items()
        ),
        Figure(
            f"**All {len(families)} {title} families**, {seeds} seeds",
            f"{total:.1f}",
            f"best per family: {best:.1f}",
            f"{total / max(best, 1):.2f}x the errors",
            target,
        ),
        Figure("Their share of edges that are false", f"{false / max(edges, 1):.1%}", target=false_target),
    ]


def measure(quick: bool = False) -> list[Figure]:
    if quick:
        return rows("quick", {"food_web": varied.food_web}, 1)
    return [
        *rows("basic", tuned.FAMILIES, SEEDS, "10"),
        *rows("varied", varied.FAMILIES, SEEDS, "0.5x"),
        *rows("realistic", realistic.FAMILIES, SEEDS, "20", "10%"),
    ]
