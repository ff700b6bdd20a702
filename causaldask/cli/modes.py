from __future__ import annotations

import argparse

from causaldask.cli.arguments import add_options, add_outputs, keywords
from causaldask.cli.map import add_field
from causaldask.cli.outputs import check_outputs, deliver
from causaldask.cli.screen import note
from causaldask.options.maps import ModesOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_field(parser)
    add_outputs(
        parser, "everything (.nc, .zarr), the graph on the map (.png, .svg, .pdf), or as discover does"
    )
    add_options(parser, ModesOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.result.maps.modes import Modes
    from causaldask.studies.eof import modes

    check_outputs(arguments.output, Modes.suffixes, arguments.inputs)
    found = modes(arguments.inputs, **keywords(arguments, ModesOptions))
    deliver(found, arguments.output)
    note(*(f"\nNote: {line}" for line in found.result.diagnostics))
