from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.spatial.command import add_field
from causaldask.spatial.modes.options import ModesOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_field(parser)
    parser.add_argument(
        "--patterns",
        metavar="FILE",
        help="project onto the patterns in this file, such as the modes of another field",
    )
    add_outputs(
        parser, "everything (.nc, .zarr), the graph on the map (.png, .svg, .pdf), or as discover does"
    )
    add_options(parser, ModesOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.spatial.modes.result import Modes
    from causaldask.spatial.modes.study import modes

    check_outputs(arguments.output, Modes.writers, [*arguments.inputs, *filter(None, [arguments.patterns])])
    deliver(
        modes(arguments.inputs, arguments.patterns, **keywords(arguments, ModesOptions)), arguments.output
    )
