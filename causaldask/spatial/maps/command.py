from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.spatial.command import add_field
from causaldask.spatial.maps.options import MapOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_field(parser)
    parser.add_argument(
        "--driver",
        required=True,
        metavar="INDEX",
        help="a file, FILE:VARIABLE, or a region of the field such as nino34 or 5S-5N,170W-120W",
    )
    parser.add_argument(
        "--given", action="append", default=[], metavar="INDEX", help="another index to allow for; repeatable"
    )
    add_outputs(parser, "the map as data (.nc, .zarr) or a figure (.png, .svg, .pdf)")
    add_options(parser, MapOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.spatial.maps import study as mapping
    from causaldask.spatial.maps.result import TeleconnectionMap

    inputs = [*arguments.inputs, arguments.driver, *arguments.given]
    check_outputs(arguments.output, TeleconnectionMap.suffixes, inputs)
    options = keywords(arguments, MapOptions)
    deliver(mapping.map(arguments.inputs, arguments.driver, arguments.given, **options), arguments.output)
