"""How a worker process is started, on this machine or in a job."""

from __future__ import annotations

import sys
import sysconfig
from pathlib import Path

# The task threads already fill the cores.
_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

ENVIRONMENT = dict.fromkeys(_THREAD_POOLS, "1") | {
    # Dask's own setting makes glibc return each freed array to the kernel, and fault in the next afresh.
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}


def safety_flags(folder: Path) -> list[str]:
    """Mutual TLS with the keys in `folder`, and no web page."""
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    tls = ["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]
    return [*tls, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def own_modules() -> list[str]:
    """The folders of the driver's import path that hold the user's code, such as a learner of their own."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    folders = (Path(entry).resolve() for entry in sys.path)
    return [
        str(folder)
        for folder in dict.fromkeys(folders)
        if folder.is_dir() and not folder.is_relative_to(standard) and not folder.name.endswith("-packages")
    ]


def log_tail(log: Path, lines: int = 12) -> str:
    """The end of a worker's log, indented, or nothing if there is none."""
    try:
        text = log.read_text(errors="replace")
    except OSError:
        return ""
    return "\n".join(f"    {line}" for line in text.splitlines()[-lines:])
