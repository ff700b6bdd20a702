"""Open the driver of a map and its other indices: files, regions of the field, or data in memory."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from causaldask.errors import InputError
from causaldask.io.labelled import GriddedInput
from causaldask.io.opening import open_series
from causaldask.io.regions import BOXES, parse_regions, sea_temperatures
from causaldask.io.series import Series
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions


def each_index(given: Any) -> list[Any]:
    """One index or a list of them. Text such as "nino3,iob" is a list."""
    listed = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    return [part for item in listed for part in _split(item)]


def open_index(index: Any, field: Any, names: Sequence[str], options: InputOptions) -> Series:
    """Text is a file, FILE:VARIABLE, FILE:REGION, or else a region in `field`.

    `names` are the gridded variables there, the mapped one first.
    """
    shared = {spec.name: getattr(options, spec.name) for spec in fields(InputOptions)}
    options = InputOptions.of(shared | {"variables": None, "region": ()})
    if not isinstance(index, str) or _is_file(index):
        try:
            return _open_other(index, options)
        except GriddedInput as gridded:
            raise InputError(
                f"an index is a series, but {gridded.fields[0]} is a field: name a region or a variable "
                "of its file, as in --driver FILE:nino34"
            ) from None
    for cut in (mark.start() for mark in re.finditer(":", index)):
        if _is_file(index[:cut]):
            return _open_part(index[:cut], index[cut + 1 :], options)
    box = index.rpartition("=")[2]
    if not _is_box(box) and (os.sep in box or not re.search("[,:]", box)):
        raise InputError(
            f"'{index}' is no file, and no region such as nino34 or 5S-5N,170W-120W{suggest(box, BOXES)}"
        )
    variable = (sea_temperatures(box, names) or names)[0]
    return open_series(field, _region(index, variable, options))


def _split(item: Any) -> list[Any]:
    if isinstance(item, str) and not _is_file(item):
        parts = [part.strip() for part in item.split(",")]
        if all(_is_file(part) or _is_box(part) for part in parts):
            return parts
    return [item]


def _is_file(text: str) -> bool:
    name = os.path.expanduser(text)
    return "://" in text or os.path.exists(name) or bool(glob.glob(name, recursive=True))


def _is_box(text: str) -> bool:
    """Whether the text is a box alone, without the name of a variable."""
    try:
        parse_regions((text,), ["any variable"])
    except InputError:
        return False
    return True


def _region(text: str, variable: str, options: InputOptions) -> InputOptions:
    """The options that take one region and nothing else. It is named as typed."""
    name, _, box = text.rpartition("=")
    name = name.strip() or box
    box = f"{variable}:{box}" if variable and _is_box(box) else box
    return replace(options, region=(f"{name}={box}",), variables=(name,))


def _open_part(path: str, part: str, options: InputOptions) -> Series:
    try:
        _open_other(path, options)
    except GriddedInput as gridded:
        if part not in gridded.others:
            return _open_other(path, _region(part, "", options))
    return _open_other(path, replace(options, variables=(part,)))


def _open_other(source: Any, options: InputOptions) -> Series:
    """The options that name the field's dimensions apply to an index only if it has them too."""
    plain = replace(options, time=None, member=None, select=())
    for attempt in dict.fromkeys([options, replace(options, select=())]):
        if attempt != plain:
            with suppress(InputError):
                return open_series(source, attempt)
    return open_series(source, plain)
