from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.console.screen import note
from causaldask.spatial.command import add_field
from causaldask.spatial.modes.options import ModesOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_field(parser)
    add_outputs(
        parser, "everything (.nc, .zarr), the graph on the map (.png, .svg, .pdf), or as discover does"
    )
    add_options(parser, ModesOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.spatial.modes.result import Modes
    from causaldask.spatial.modes.study import modes

    check_outputs(arguments.output, Modes.suffixes, arguments.inputs)
    found = modes(arguments.inputs, **keywords(arguments, ModesOptions))
    deliver(found, arguments.output)
    note(*(f"\nNote: {line}" for line in found.result.diagnostics))
