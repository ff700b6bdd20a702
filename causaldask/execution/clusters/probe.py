"""What a worker checks before it takes a study's tasks.

This file travels as source, so it runs where causaldask is missing or Python is another version.
It must import nothing of causaldask.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin

LIBRARIES = (
    *("dask", "distributed", "numpy", "scipy", "pandas", "xarray", "zarr", "netCDF4", "numba"),
    *("scikit-learn", "statsmodels", "tigramite", "pgmpy"),
)


def versions() -> dict[str, str]:
    found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    with suppress(ImportError, AttributeError):
        found["causaldask"] = import_module("causaldask").__version__
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def look_at(path: str) -> str | None:
    """Enough to tell a path from a namesake on a node's own disk. None if it cannot be read."""
    if not os.access(path, os.R_OK):
        return None
    return "a folder" if Path(path).is_dir() else f"a file of {Path(path).stat().st_size:,} bytes"


class Probe(WorkerPlugin):
    """Reports on `topic` how a worker differs from the driver, and holds it to one BLAS thread per task."""

    def __init__(self, topic: str, expected: dict[str, str], paths: dict[str, str]) -> None:
        self.topic, self.expected, self.paths = topic, expected, paths
        self.limits: Any = None

    def setup(self, worker: Any) -> None:
        if fault := self():
            # Events share a stream with results, so the driver hears this before any result of this worker.
            worker.log_event(self.topic, f"the worker at {worker.address} {fault}")
        elif os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            import_module("scipy.linalg")  # Only a BLAS that is loaded can be limited.
            self.limits = import_module("threadpoolctl").threadpool_limits(1)

    def teardown(self, worker: Any) -> None:
        if self.limits:
            self.limits.restore_original_limits()

    def __call__(self) -> str | None:
        """How this process differs from the driver, if it does."""
        found = versions()
        differences = [
            f"{name} {found.get(name, 'missing')} (the driver has {version})"
            for name, version in self.expected.items()
            if found.get(name) != version
        ]
        if differences:
            return f"has {', '.join(differences)}: start it from the driver's Python environment"
        for path, expected in self.paths.items():
            if (seen := look_at(path)) != expected:
                what = f"sees {seen}, where the driver sees {expected}, at" if seen else "cannot see"
                return f"{what} '{path}': keep inputs and the store on a file system that all nodes share"
        return None
