"""`causaldask clean`."""

from __future__ import annotations

import argparse

from causaldask.cleaned.options import CleanOptions
from causaldask.console.arguments import add_inputs, add_options, keywords
from causaldask.console.outputs import check_outputs
from causaldask.console.screen import note
from causaldask.files import atomic

_SUFFIXES = (".csv", ".nc", ".zarr")


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        metavar="FILE",
        help="a .csv, .nc or .zarr to write; repeatable",
    )
    add_options(parser, CleanOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.cleaned.study import clean
    from causaldask.output.saving import write_csv, write_dataset
    from causaldask.output.text import printable

    check_outputs(arguments.output, _SUFFIXES, arguments.inputs)
    dataset = clean(arguments.inputs, **keywords(arguments, CleanOptions))
    note(*map(printable, dataset.attrs["account"].splitlines()))
    for output in arguments.output:
        with atomic(output) as draft:
            if draft.suffix.lower() == ".csv":
                write_csv(dataset.to_dataframe().reset_index(), draft)
            else:
                write_dataset(dataset, draft)
        note(f"Wrote {output}")
