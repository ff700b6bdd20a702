from __future__ import annotations

import argparse

from causaldask.console.arguments import add_inputs, add_options, keywords
from causaldask.discovery.commands import graphs
from causaldask.discovery.options import DiscoverOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    graphs.configure(parser)
    add_options(parser, DiscoverOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.discovery.study import discover

    kept = [f"{arguments.store}/{name}" for name in ("store.json", "runs")] if arguments.store else []
    graphs.check_outputs(arguments, [*arguments.inputs, *kept, *filter(None, [arguments.scheduler])])
    graphs.deliver(discover(arguments.inputs, **keywords(arguments, DiscoverOptions)), arguments)
