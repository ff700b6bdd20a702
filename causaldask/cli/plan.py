from __future__ import annotations

import argparse

from causaldask.cli import discover
from causaldask.cli.arguments import keywords
from causaldask.options.discover import DiscoverOptions

configure = discover.configure


def run(arguments: argparse.Namespace) -> None:
    from causaldask.studies.planning import plan

    print(plan(arguments.inputs, **keywords(arguments, DiscoverOptions)))
