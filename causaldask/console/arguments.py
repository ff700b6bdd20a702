"""Turn Options classes into flags, and flags back into keywords."""

from __future__ import annotations

import argparse
import sys
from dataclasses import fields
from inspect import get_annotations
from typing import Any

from causaldask.options.base import Options, switch


def add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    """Add a flag per option, under a heading for the class that declares it."""
    specs = {spec.name: spec for spec in fields(options)}
    for owner in options.__mro__:
        declared = [specs.pop(name) for name in get_annotations(owner) if name in specs]
        if not declared:
            continue
        group = parser.add_argument_group((owner.__doc__ or "").splitlines()[0].rstrip("."))
        for spec in declared:
            flag, text = "--" + spec.name.replace("_", "-"), spec.metadata["help"].replace("%", "%%")
            if spec.metadata["check"] is switch:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
                continue
            if spec.default not in (None, ()):
                text += f" (default: {spec.default})"
            action = "append" if spec.metadata["repeat"] else "store"
            group.add_argument(flag, action=action, metavar=spec.metadata["metavar"], help=text)


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="Zarr, NetCDF, Parquet, CSV or text tables: paths or globs"
    )


def add_outputs(parser: argparse.ArgumentParser, suffixes: str) -> None:
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help=f"write {suffixes}; repeatable"
    )


def keywords(arguments: argparse.Namespace, options: type[Options]) -> dict[str, Any]:
    """The options that were typed, as keywords for the Python function."""
    typed = {spec.name: getattr(arguments, spec.name) for spec in fields(options)}
    if "progress" in typed and typed["progress"] is None:
        typed["progress"] = sys.stderr.isatty()
    return {name: value for name, value in typed.items() if value is not None}
