from __future__ import annotations

import argparse

from causaldask.console.arguments import add_inputs, add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.forecasting.options import TuneOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_outputs(
        parser,
        "the table (.csv, .json), a figure of time against error (.png, .svg, .pdf) or a report (.html)",
    )
    add_options(parser, TuneOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.forecasting.tuning import tune
    from causaldask.forecasting.tuning_result import Tuning

    check_outputs(arguments.output, Tuning.writers, arguments.inputs)
    deliver(tune(arguments.inputs, **keywords(arguments, TuneOptions)), arguments.output)
