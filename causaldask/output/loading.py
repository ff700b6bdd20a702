"""Open a saved result of any study."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import xarray as xr

import causaldask
from causaldask.errors import InputError
from causaldask.files import PathLike
from causaldask.output.result import DATASET, FORMAT, KIND, DatasetResult
from causaldask.output.saving import open_dataset, read_dataset


def load(path: PathLike) -> Any:
    """Open a saved result, as the kind of result that was saved.

    Parameters
    ----------
    path
        A .nc or .zarr file that a result's `save` wrote, or a forecast's .safetensors file.
    """
    if Path(path).suffix.lower() == ".safetensors":
        return causaldask.load_forecast(path)
    dataset = read_dataset(path, check=lambda opened: _kind(opened, path))
    kind, version = _kind(dataset, path)
    if version < kind.format_version:
        dataset = kind.migrated(dataset, version)
    return kind(dataset.assign_attrs({KIND: kind.__name__, FORMAT: kind.format_version}))


def is_saved_result(path: PathLike) -> bool:
    """As opposed to data, or to what cannot be opened at all."""
    source = Path(path).expanduser()
    if source.suffix.lower() not in DATASET or not source.exists():
        return False
    try:
        with open_dataset(source, decode_cf=False, create_default_indexes=False) as dataset:
            return saved_kind(dataset) is not None
    except (OSError, ValueError, KeyError):
        return False


def saved_kind(dataset: xr.Dataset) -> str | None:
    """The name of the class that was saved, or None for other data. The first formats do not state it."""
    if KIND in dataset.attrs:
        return str(dataset.attrs[KIND])
    if "causaldask_map_format" in dataset.attrs:
        return "TeleconnectionMap"
    if FORMAT in dataset.attrs and "ballot" in dataset:
        return "Modes" if "pattern" in dataset else "Result"
    return None


def _kind(dataset: xr.Dataset, path: PathLike) -> tuple[type[DatasetResult], int]:
    """The class, and the version of the file's format."""
    if (name := saved_kind(dataset)) is None:
        raise InputError(f"'{path}' is not a saved result: to analyse it, use discover")
    kind, version = getattr(causaldask, name, None), int(dataset.attrs.get(FORMAT, 1))
    if not (isinstance(kind, type) and issubclass(kind, DatasetResult)):
        raise InputError(f"'{path}' holds a result of the unknown kind {name!r}: upgrade causaldask")
    if version > kind.format_version:
        raise InputError(f"'{path}' has format {version}: upgrade causaldask to open it")
    return kind, version
