from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, keywords
from causaldask.discovery.commands import graphs
from causaldask.discovery.options import AssembleOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the folder that was given to discover as --store")
    graphs.configure(parser)
    add_options(parser, AssembleOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.discovery.assembling import assemble

    graphs.check_outputs(arguments, [arguments.store])
    graphs.deliver(assemble(arguments.store, **keywords(arguments, AssembleOptions)), arguments)
