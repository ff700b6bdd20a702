from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.errors import InputError
from causaldask.spatial.command import add_field
from causaldask.spatial.maps.options import MapFigureOptions, MapOptions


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
    add_outputs(
        parser,
        "the map as data (.nc, .zarr), a figure (.png, .svg, .pdf), a report (.html) or the regions' "
        "series (.csv, .json)",
    )
    add_options(parser, MapOptions)
    add_options(parser, MapFigureOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.output.result import TABLE
    from causaldask.spatial.maps import study as mapping
    from causaldask.spatial.maps.result import NO_PRECURSORS, TeleconnectionMap

    inputs = [*arguments.inputs, arguments.driver, *arguments.given]
    check_outputs(arguments.output, TeleconnectionMap.writers, inputs)
    options, figure = keywords(arguments, MapOptions), keywords(arguments, MapFigureOptions)
    settings, drawn = MapOptions.of(options), MapFigureOptions.of(figure)
    drawn.check(settings.max_lag)
    has_table = any(name.lower().endswith(tuple(TABLE)) for name in arguments.output)
    if (has_table or drawn.kind == "precursors") and not settings.most_regions:
        raise InputError(NO_PRECURSORS)
    result = mapping.map(arguments.inputs, arguments.driver, arguments.given, **options)
    deliver(result, arguments.output, **figure)
