from __future__ import annotations

import argparse

from causaldask.comparison.options import CompareOptions, ComparisonFigureOptions
from causaldask.console.arguments import add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="saved results, or data files to find a graph for; NAME=PATTERN takes files together as one",
    )
    add_outputs(
        parser,
        "the skill (.csv, .json), everything (.nc, .zarr), a figure (.png, .svg, .pdf) or a report (.html)",
    )
    add_options(parser, ComparisonFigureOptions)
    add_options(parser, CompareOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.comparison.result import Comparison
    from causaldask.comparison.sources import split_name
    from causaldask.comparison.study import compare

    figure = ComparisonFigureOptions.of(keywords(arguments, ComparisonFigureOptions))
    check_outputs(arguments.output, Comparison.writers, [split_name(text)[1] for text in arguments.inputs])
    comparison = compare(arguments.inputs, **keywords(arguments, CompareOptions))
    deliver(comparison, arguments.output, **figure.given())
