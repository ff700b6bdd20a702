"""What the commands that end in a graph do with it."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from causaldask.console import outputs
from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.screen import note
from causaldask.options.figures import FigureOptions

if TYPE_CHECKING:
    from causaldask.discovery.result import Result


def configure(parser: argparse.ArgumentParser) -> None:
    add_outputs(
        parser,
        "edges (.csv, .json), the whole result (.nc, .zarr), a figure (.png, .svg, .pdf), a report (.html) "
        "or the graph (.graphml, .dot)",
    )
    parser.add_argument(
        "--truth", metavar="FILE", help="compare with a table of cause and effect, or with a saved result"
    )
    parser.add_argument("--history", action="store_true", help="show how the graph changes over time")
    add_options(parser, FigureOptions)


def check_outputs(arguments: argparse.Namespace, inputs: Sequence[str]) -> None:
    from causaldask.discovery.result import Result
    from causaldask.discovery.truth import read_truth

    FigureOptions.of(keywords(arguments, FigureOptions))
    outputs.check_outputs(
        arguments.output, Result.writers, [*inputs, *filter(None, [arguments.truth, arguments.positions])]
    )
    if arguments.truth:
        read_truth(arguments.truth)


def deliver(result: Result, arguments: argparse.Namespace) -> None:
    from causaldask.discovery.text import history_as_text
    from causaldask.output.result import DRAWN
    from causaldask.output.text import printable

    note(*map(printable, result.account), "")
    # Figures come last and the table is always shown, so that a misspelt name in --only costs nothing else.
    try:
        for output in sorted(arguments.output, key=lambda name: name.lower().endswith(tuple(DRAWN))):
            result.save(output, **keywords(arguments, FigureOptions))
    finally:
        print(result.text())
    if arguments.history:
        print("\n" + history_as_text(result.history()))
    note(*(f"\nNote: {printable(line)}" for line in result.diagnostics))
    note(*(f"Wrote {name}" for name in arguments.output))
    if arguments.truth:
        print(f"\nAgainst the true graph: {result.compare(arguments.truth)}")
