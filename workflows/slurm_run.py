"""Run the paper's ensemble on SLURM, on a simulated system whose graph is known.

    python workflows/slurm_run.py cluster/typical.yaml /scratch/me/trial

The folder must be on a file system that the nodes share. A second run takes the finished work from its store.
For your own data, keep the `with` block and give `discover` your file.
"""

import argparse
import logging
from pathlib import Path

import causaldask as cd

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("profile", help="a SLURM profile, such as cluster/typical.yaml")
parser.add_argument("folder", type=Path, help="where the data, the store and the result go")
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--partitions", type=int, default=48)
arguments = parser.parse_args()

# Show the dashboard's address and the reason for any wait.
logging.getLogger("causaldask").addHandler(logging.StreamHandler())
logging.getLogger("causaldask").setLevel(logging.INFO)

folder = arguments.folder
folder.mkdir(parents=True, exist_ok=True)
cd.simulate("paper-nonlinear", folder / "data.zarr", rows=arguments.rows)

with cd.cluster(arguments.profile):
    result = cd.discover(
        folder / "data.zarr",
        method="paper",
        learners=["granger", "pcmci-rcot", "dbn"],
        partitions=arguments.partitions,
        store=folder / "store",
    )

result.save(folder / "edges.csv")
print(result)
print(result.compare(folder / "data.truth.csv"))
