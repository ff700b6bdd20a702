"""The fastest peers, each run in an environment of its own, which the first full run installs."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, faster
from benchmarks.learners import LAGS, SHAPES, lagged_table, ours, pcmci_tests, sparse_var
from causaldask.statistics.binned import equal_width_bins

ENVIRONMENT = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "causaldask", "peers")
PACKAGES = [
    "torch==2.13.0",
    "causalts==0.27.0",
    "pyagrum==3.3.1",
    "pymvgc==1.0.0",
    "tigramite-fast==5.2.10.1",
]
PEERS = {
    "pymvgc": "granger",
    "tigramite-fast": "pcmci",
    "causalts ParCorr": "pcmci",
    "pyAgrum": "dbn",
    "causalts RCoT": "pcmci-rcot",
}


def peer_python() -> Path:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True, stdout=sys.stderr)
    return python


def against_peer(python: Path, peer: str, variables: int, rows: int, target: str = "2x") -> Figure:
    values = sparse_var(variables, rows)
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "values.npy"), values)
        if PEERS[peer] == "dbn":
            lagged_table(equal_width_bins(values, 5).T).to_csv(Path(folder, "bins.csv"), index=False)
        if PEERS[peer] == "pcmci":
            Path(folder, "tests.json").write_text(json.dumps(pcmci_tests(values)))
        words = [python, Path(__file__).with_name("_peer_jobs.py"), peer, folder, str(LAGS)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.run(words, env=one_thread, check=True, stdout=subprocess.PIPE).stdout
    elapsed, how = json.loads(printed.splitlines()[-1])
    job = f"{PEERS[peer]}, {variables} x {rows:,}"
    return faster(job, ours(values, PEERS[peer]), f"{peer}, {how}", elapsed, target)


def measure(quick: bool = False) -> list[Figure]:
    if quick:  # tigramite stands in for its fork, so that nothing is installed
        return [against_peer(Path(sys.executable), "tigramite-fast", 3, 500)]
    python = peer_python()
    linear = [against_peer(python, peer, *shape) for peer in list(PEERS)[:-1] for shape in SHAPES]
    return [*linear, against_peer(python, "causalts RCoT", 5, 20_000, "20x")]
