from __future__ import annotations

import argparse

from causaldask.cli import graphs
from causaldask.cli.arguments import add_inputs, add_options, keywords
from causaldask.options.discover import DiscoverOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    graphs.configure(parser)
    add_options(parser, DiscoverOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.studies.discovery import discover

    kept = [f"{arguments.store}/{name}" for name in ("store.json", "runs")] if arguments.store else []
    graphs.check_outputs(arguments, [*arguments.inputs, *kept, *filter(None, [arguments.scheduler])])
    graphs.deliver(discover(arguments.inputs, **keywords(arguments, DiscoverOptions)), arguments)
