from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.spatial.command import add_field
from causaldask.spatial.network.options import NetworkOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_field(parser)
    add_outputs(
        parser,
        "everything (.nc, .zarr), the table (.csv, .json), the map (.png, .svg, .pdf) or a report (.html)",
    )
    add_options(parser, NetworkOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.spatial.network.result import Network
    from causaldask.spatial.network.study import network

    check_outputs(arguments.output, Network.writers, arguments.inputs)
    deliver(network(arguments.inputs, **keywords(arguments, NetworkOptions)), arguments.output)
