"""What the driver asks of each worker before it trusts that worker's results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from causaldask.files import PathLike

ESSENTIALS = {"Python": "sys:version"} | {
    name: f"{name}:__version__" for name in ("causaldask", "dask", "distributed")
}
LIBRARIES = (
    *("numpy", "scipy", "pandas", "xarray", "zarr", "netCDF4", "numba"),
    *("scikit-learn", "statsmodels", "tigramite", "pgmpy"),
)
_blas_limits: dict[str, Any] = {}


def essential_versions(resolve: Callable[[str], object]) -> dict[str, str | None]:
    """The versions without which none of our code can run, from a process's `pkgutil.resolve_name`."""
    found = {name: resolve(place) for name, place in ESSENTIALS.items()}
    versions = {name: value if isinstance(value, str) else None for name, value in found.items()}
    return versions | {"Python": ".".join(str(versions["Python"]).split(".")[:2])}


@cache
def library_versions() -> dict[str, str]:
    found = {}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def version_fault(found: Mapping[str, str | None], expected: Mapping[str, str | None]) -> str | None:
    differences = [
        f"{name} {found.get(name) or 'missing'} (the driver has {version})"
        for name, version in expected.items()
        if found.get(name) != version
    ]
    advice = "start it from the driver's Python environment"
    return f"has {', '.join(differences)}: {advice}" if differences else None


def as_seen_here(paths: Iterable[PathLike]) -> dict[str, str]:
    """How each local path looks or, if it is yet to be made, the nearest folder above it."""
    seen = {}
    for name in map(str, paths):
        if "://" not in name:
            path = Path(name).absolute()
            nearest = str(next(place for place in (path, *path.parents) if os.path.lexists(place)))
            if look := _look_at(nearest):
                seen[nearest] = look
    return seen


def admit(study: str, versions: dict[str, str], paths: dict[str, str]) -> str | None:
    """On a worker: how it differs from the driver. If it does not, it is held to one BLAS thread per task."""
    if fault := version_fault(library_versions(), versions):
        return fault
    for path, expected in paths.items():
        if (seen := _look_at(path)) != expected:
            what = f"sees {seen}, where the driver sees {expected}, at" if seen else "cannot see"
            return f"{what} '{path}': keep inputs and the store on a file system that all nodes share"
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401  (only a BLAS that is loaded can be limited)
        from threadpoolctl import threadpool_limits

        # The first study's limit knows what to restore.
        _blas_limits.setdefault(study, next(iter(_blas_limits.values()), None) or threadpool_limits(1))
    return None


def dismiss(study: str) -> None:
    """On a worker: give back its BLAS threads, unless another study still runs there."""
    if (limit := _blas_limits.pop(study, None)) and not _blas_limits:
        limit.restore_original_limits()


def _look_at(path: str) -> str | None:
    """Enough to tell a path from a namesake on a node's own disk. None if it cannot be read."""
    if not os.access(path, os.R_OK):
        return None
    return "a folder" if Path(path).is_dir() else f"a file of {Path(path).stat().st_size:,} bytes"
