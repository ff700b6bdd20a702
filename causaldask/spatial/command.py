"""What the commands on fields share."""

from __future__ import annotations

import argparse


def add_field(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="FIELD", help="a gridded NetCDF or Zarr input: paths or globs"
    )
