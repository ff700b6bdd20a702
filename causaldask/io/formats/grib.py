"""GRIB, through cfgrib."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

from causaldask.errors import InputError
from causaldask.io.source import file_identity
from causaldask.io.stored.opened import Box, OpenedDataset, Storage


@dataclass(frozen=True)
class GribStorage(Storage):
    path: str

    def identity(self, name: str, box: Box) -> str:
        return file_identity(self.path)


def open_grib(path: str, origin: str) -> list[OpenedDataset]:
    """A Dataset for each kind of level in the file."""
    try:
        import cfgrib
    except (ImportError, RuntimeError):  # the latter where ecCodes' own library is missing
        raise InputError(f"'{origin}' is a GRIB file: to read it, run `pip install cfgrib eccodes`") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            # Without an index path, cfgrib writes no file beside the input.
            datasets = cfgrib.open_datasets(path, {"indexpath": "", "errors": "raise"}, cache=False)
    except Exception as error:  # ecCodes has a class for each fault
        raise InputError(f"cannot read the GRIB file '{origin}', which may be cut short: {error}") from None
    for variable in (variable for dataset in datasets for variable in dataset.data_vars.variables.values()):
        # A message is unpacked whole.
        messages = [dim for dim in variable.dims if dim not in ("latitude", "longitude", "y", "x", "values")]
        variable.encoding["preferred_chunks"] = dict.fromkeys(messages, 1)
    return [OpenedDataset(origin, dataset, GribStorage(path)) for dataset in datasets]
