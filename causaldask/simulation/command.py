from __future__ import annotations

import argparse

from causaldask.console.arguments import add_options, keywords
from causaldask.console.screen import note
from causaldask.simulation.options import SYSTEMS, SimulateOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("system", metavar="SYSTEM", help=", ".join(SYSTEMS))
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="write .zarr, .nc or .csv")
    add_options(parser, SimulateOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.output.text import aligned
    from causaldask.simulation.study import simulate

    truth = simulate(arguments.system, arguments.output, **keywords(arguments, SimulateOptions)).truth
    note(f"Wrote {arguments.output}, and its true graph beside it as .truth.csv")
    print(aligned(dict(truth.round(3).items())))
