"""Repeat the accuracy table of Guo, Ofonedu and Wang (2020), beside the published values.

    python workflows/paper_accuracy.py                          # 1 and 10 million rows, as in the paper
    python workflows/paper_accuracy.py --rows 1000000

Each cell is a structural Hamming distance: the edges that are missing, extra or reversed. The noise is not
the paper's, and a test at the 5% level passes a false edge now and then, so cells need not match.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import causaldask as cd

AS_PUBLISHED = {"method": "paper", "anomalies": False}
# The paper gives PCMCI the test that suits each system.
LEARNERS = {"linear": ["granger", "pcmci", "dbn"], "nonlinear": ["granger", "pcmci-rcot", "dbn"]}
ALONE = ["Granger", "PCMCI", "DBN"]
METHODS = [*ALONE, "Algorithm vote", *(f"Data vote: {name}" for name in ALONE), "Two-phase"]
PUBLISHED = {
    ("linear", 1_000_000): [1, 1, 4, 0, 1, 1, 4, 0],
    ("linear", 10_000_000): [1, 1, 3, 0, 1, 1, 4, 0],
    ("nonlinear", 1_000_000): [5, 13, 1, 4, 4, 3, 3, 0],
    ("nonlinear", 10_000_000): [6, 6, 1, 2, 2, 1, 1, 0],
}


def distances(system, rows, partitions, seed):
    """For each of METHODS. A run's store gives each learner's own graph, with no more learning."""
    with tempfile.TemporaryDirectory() as folder:
        data, truth = cd.simulate(f"paper-{system}", Path(folder, "data.zarr"), rows=rows, seed=seed)
        learners, results = LEARNERS[system], []
        for count in (1, partitions):
            store = Path(folder, f"store-{count}")
            together = cd.discover(data, **AS_PUBLISHED, learners=learners, partitions=count, store=store)
            results += [*(cd.assemble(store, learners=[name]) for name in learners), together]
    return [result.compare(truth).shd for result in results]


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
parser.add_argument("--partitions", type=int, default=48)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

for rows in arguments.rows:
    for system in LEARNERS:
        table = pd.DataFrame({"here": distances(system, rows, arguments.partitions, arguments.seed)}, METHODS)
        for (name, length), published in PUBLISHED.items():
            if name == system and (length == rows or (system, rows) not in PUBLISHED):
                table[f"published, {length:,} rows"] = published
        print(f"The {system} system, {rows:,} rows\n{table.to_string()}\n", flush=True)
