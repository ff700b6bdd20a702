"""Open whatever the user passes."""

from __future__ import annotations

import glob
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from causaldask.errors import InputError
from causaldask.io.assembly import assemble
from causaldask.io.formats.labelled import find_variables, parts_of, pieces_of
from causaldask.io.formats.memory import open_array, open_xarray
from causaldask.io.formats.stored import Dataset
from causaldask.io.series import Series
from causaldask.io.source import Part
from causaldask.options.inputs import InputOptions
from causaldask.wording import listed

_ZARR_MARKS = ("zarr.json", ".zgroup", ".zarray", ".zmetadata")
_SUFFIXES = (".nc", ".nc4", ".cdf", ".zarr", ".csv", ".tsv", ".parquet")


class Inputs(NamedTuple):
    datasets: list[Dataset]
    parts: list[Part]  # of tables and plain arrays
    paths: tuple[str, ...]
    order: dict[str, int]  # of their origins
    decided: dict[str, Any]  # how each variable of the tables is converted


def open_series(data: Any, options: InputOptions | None = None) -> Series:
    """Read the description and time axis of any input, but not its values."""
    if isinstance(data, Series):
        return data
    options, notes = options or InputOptions(), list[str]()
    inputs = open_inputs(data, options, notes)
    variables = find_variables(inputs.datasets, options, notes)
    parts = [*inputs.parts, *parts_of(pieces_of(variables, options, notes), options)]
    parts.sort(key=lambda part: inputs.order[part.origin])
    return finish(parts, options, inputs.paths, notes)


def finish(parts: list[Part], options: InputOptions, paths: tuple[str, ...], notes: list[str]) -> Series:
    if options.member not in (None, "none", "files") and not any(part.member for part in parts):
        raise InputError(f"no dimension or column called {options.member!r} holds several members")
    series = assemble(parts, options, paths, notes)
    return replace(series, notes=_merged(series.notes))


def _merged(notes: tuple[str, ...]) -> tuple[str, ...]:
    """One line for all that was skipped for one reason."""
    lines: dict[str, list[str]] = defaultdict(list)
    for note in notes:
        reason, _, name = (
            note.partition(": ") if note.startswith(("skipped:", "skipped,")) else (note, "", "")
        )
        lines[reason] += [name] * bool(name)
    return tuple(f"{reason}: {listed(names)}" if names else reason for reason, names in lines.items())


def open_inputs(data: Any, options: InputOptions, notes: list[str]) -> Inputs:
    inputs, paths = Inputs([], [], (), {}, {}), []
    several = isinstance(data, list | tuple) and all(_is_input(item) for item in data)
    if several and not data:
        raise InputError("no input was given")
    for number, item in enumerate(data if several else [data], 1):
        if isinstance(item, str | os.PathLike):
            for origin in _expand(os.fspath(item)):
                path = origin if "://" in origin else str(Path(origin).resolve())
                if path not in paths:
                    paths.append(path)
                    inputs.order[origin] = len(inputs.order)
                    _open_file(path, origin, options, notes, inputs)
        else:
            origin = f"input {number}" if several else "the data"
            inputs.order[origin] = len(inputs.order)
            paths += _open_object(item, origin, options, notes, inputs)
    return inputs._replace(paths=tuple(path for path in paths if "://" not in path))


def _is_input(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) or hasattr(item, "coords") or hasattr(item, "iloc")


def _expand(name: str) -> Iterator[str]:
    """The files that a path, a pattern or a folder stands for."""
    name = name.removeprefix("file://")
    if "://" in name:
        yield name
        return
    path = Path(name).expanduser()
    matches = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))
    if not matches or not name:
        raise InputError(
            f"no file matches '{name}'" if glob.has_magic(name) else f"there is no file '{name}'"
        )
    for match in map(Path, matches):
        if not match.is_dir() or any((match / mark).exists() for mark in _ZARR_MARKS):
            yield str(match)
        elif inside := [
            f for f in sorted(match.iterdir()) if f.suffix.lower() in _SUFFIXES and f.name[0] != "."
        ]:
            yield from map(str, inside)
        else:
            raise InputError(
                f"the folder '{match}' is no Zarr store, and holds no NetCDF, CSV or Parquet files"
            )


def _open_file(path: str, origin: str, options: InputOptions, notes: list[str], inputs: Inputs) -> None:
    """Tell the format by the first bytes, and import only its reader."""
    if "://" in path or Path(path).is_dir():
        from causaldask.io.formats.zarr_store import open_zarr

        inputs.datasets.append(open_zarr(path, origin))
        return
    magic = _first_bytes(path, origin)
    if magic in (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF") or origin.endswith((".nc", ".nc4")):
        from causaldask.io.formats.netcdf import open_netcdf

        inputs.datasets.append(open_netcdf(path, origin))
        return
    _add_table(path, origin, options, notes, inputs)


def _add_table(data: Any, origin: str, options: InputOptions, notes: list[str], inputs: Inputs) -> None:
    from causaldask.io.tables.opening import open_table

    for part in open_table(data, origin, options, notes, inputs.decided):
        inputs.order.setdefault(part.origin, len(inputs.order))
        inputs.parts.append(part)


def _first_bytes(path: str, origin: str) -> bytes:
    if not Path(path).is_file():
        raise InputError(
            f"'{origin}' is a pipe or device, but an input is read more than once: save it as a file"
        )
    try:
        with Path(path).open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"cannot read '{origin}': {error.strerror}") from None
    if not magic:
        raise InputError(f"'{origin}' is empty")
    return magic


def _open_object(
    data: Any, origin: str, options: InputOptions, notes: list[str], inputs: Inputs
) -> list[str]:
    """Add data in memory, and return the files that it is known to read from."""
    xarray = sys.modules.get("xarray")
    if xarray and isinstance(data, xarray.Dataset | xarray.DataArray):
        inputs.datasets.append(open_xarray(data, origin))
        holders = [data, *getattr(data, "data_vars", {}).values()]
        sources = {str(holder.encoding.get("source", "")) for holder in holders}
        return [str(Path(source).resolve()) for source in sorted(sources) if source and Path(source).exists()]
    if hasattr(data, "iloc") or hasattr(data, "to_pandas") or isinstance(data, Mapping):
        _add_table(data, origin, options, notes, inputs)
    else:
        inputs.parts.append(open_array(data, origin))
    return []
