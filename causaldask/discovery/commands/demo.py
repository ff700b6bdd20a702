from __future__ import annotations

import argparse

from causaldask.console.screen import note
from causaldask.simulation.options import SYSTEMS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--system", default=SYSTEMS[0], metavar="NAME", help=", ".join(SYSTEMS))
    parser.add_argument("--rows", default=1_000_000, metavar="N", help="time steps (default: 1000000)")


def run(arguments: argparse.Namespace) -> None:
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from causaldask.discovery.study import discover
    from causaldask.simulation.study import simulate

    with TemporaryDirectory() as folder:
        note(f"Simulating {arguments.system} into a temporary Zarr store")
        data, truth = simulate(arguments.system, Path(folder, "demo.zarr"), rows=arguments.rows)
        result = discover(data)
    note(*result.account, "")
    print(result.text())
    print(f"\nAgainst the true graph: {result.compare(truth)}")
