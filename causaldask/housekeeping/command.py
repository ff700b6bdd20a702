from __future__ import annotations

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the folder that was given as --store")
    parser.add_argument("--prune", action="store_true", help="delete the entries that no finished run uses")
    parser.add_argument(
        "--forget", default=(), metavar="RUNS", help="take these runs off the list, and prune"
    )


def run(arguments: argparse.Namespace) -> None:
    from causaldask.housekeeping.study import list_store, prune_store
    from causaldask.output.text import aligned

    pruning = arguments.prune or arguments.forget
    found = prune_store(arguments.store, arguments.forget) if pruning else list_store(arguments.store)
    print(aligned(dict(found.runs.round(2).items())) if len(found.runs) else "No finished run.")
    amount = f"{len(found.unused):,} ({found.unused_bytes / 1e6:.2f} MB)"
    print(f"\n{'Deleted' if pruning else 'Unused'} entries: {amount}")
