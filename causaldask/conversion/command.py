"""`causaldask convert`."""

from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, keywords
from causaldask.options.inputs import ReadOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, patterns, folders or Zarr stores")
    parser.add_argument("-o", "--output", required=True, metavar="STORE", help="the .zarr store to write")
    add_options(parser, ReadOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.conversion.study import convert

    print(f"wrote {convert(arguments.inputs, arguments.output, **keywords(arguments, ReadOptions))}")
