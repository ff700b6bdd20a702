"""The fastest peers, each run in an environment of its own, which the first full run installs."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np

import causaldask as cd
from benchmarks.harness import Figure, faster, seconds
from benchmarks.learners import LAGS, SHAPES, lagged_table, ours, pcmci_tests, sparse_var
from benchmarks.maps import make_field, write
from causaldask.stats.binned import equal_width_bins

ENVIRONMENT = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "causaldask", "peers")
PACKAGES = [
    "torch==2.13.0",
    "causalts==0.27.0",
    "pyagrum==3.3.1",
    "pymvgc==1.0.0",
    "tigramite-fast==5.2.10.1",
    "xeofs==3.0.6",
    "zarr",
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


def run_peer(python: Path, peer: str, folder: str, **environment: str) -> tuple[float, str]:
    words = [python, Path(__file__).with_name("_peer_jobs.py"), peer, folder, str(LAGS)]
    printed = subprocess.run(words, env=os.environ | environment, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed.splitlines()[-1])


def against_xeofs(python: Path) -> Figure:
    field, _ = make_field(900, 91, 180)
    with tempfile.TemporaryDirectory() as folder:
        write(field, path := Path(folder, "field.zarr"))
        np.save(Path(folder, "values.npy"), np.empty(0))
        elapsed, how = run_peer(python, "xeofs", folder)
        taken = seconds(lambda: cd.modes(path, modes=10), 2)
    job = f"10 modes and their graph, {field[0].size:,} cells x {len(field)} months"
    return faster(job, taken, f"xeofs, {how}", elapsed, "2x")


def against_peer(python: Path, peer: str, variables: int, rows: int, target: str = "2x") -> Figure:
    values = sparse_var(variables, rows)
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "values.npy"), values)
        if PEERS[peer] == "dbn":
            lagged_table(equal_width_bins(values, 5).T).to_csv(Path(folder, "bins.csv"), index=False)
        if PEERS[peer] == "pcmci":
            Path(folder, "tests.json").write_text(json.dumps(pcmci_tests(values)))
        elapsed, how = run_peer(python, peer, folder, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    job = f"{PEERS[peer]}, {variables} x {rows:,}"
    return faster(job, ours(values, PEERS[peer]), f"{peer}, {how}", elapsed, target)


def measure(quick: bool = False) -> list[Figure]:
    if quick:  # tigramite stands in for its fork, so that nothing is installed
        return [against_peer(Path(sys.executable), "tigramite-fast", 3, 500)]
    python = peer_python()
    linear = [against_peer(python, peer, *shape) for peer in list(PEERS)[:-1] for shape in SHAPES[::2]]
    return [*linear, against_peer(python, "causalts RCoT", 5, 20_000, "20x"), against_xeofs(python)]
