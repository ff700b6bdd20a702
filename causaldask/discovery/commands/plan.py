from __future__ import annotations

import argparse

from causaldask.console.arguments import keywords
from causaldask.discovery.commands import discover
from causaldask.discovery.options import DiscoverOptions

configure = discover.configure


def run(arguments: argparse.Namespace) -> None:
    from causaldask.discovery.planning import plan

    print(plan(arguments.inputs, **keywords(arguments, DiscoverOptions)))
