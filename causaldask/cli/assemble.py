from __future__ import annotations

import argparse

from causaldask.cli import graphs
from causaldask.cli.arguments import add_options, keywords
from causaldask.options.discover import AssembleOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the folder that was given to discover as --store")
    graphs.configure(parser)
    add_options(parser, AssembleOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.studies.assembling import assemble

    graphs.check_outputs(arguments, [arguments.store])
    graphs.deliver(assemble(arguments.store, **keywords(arguments, AssembleOptions)), arguments)
