from __future__ import annotations

import argparse
import sys
from dataclasses import fields

from causaldask.console.arguments import add_inputs, add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver
from causaldask.console.screen import note
from causaldask.errors import InputError
from causaldask.files import atomic
from causaldask.forecasting.options import ForecastOptions
from causaldask.options.cluster import ClusterOptions
from causaldask.options.inputs import InputOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_outputs(
        parser,
        "predictions (.csv, .json), a figure (.png, .svg, .pdf), a report (.html) or models (.safetensors)",
    )
    parser.add_argument("--load", metavar="FILE", help="train nothing: predict INPUT with these saved models")
    add_options(parser, ForecastOptions)


def run(arguments: argparse.Namespace) -> None:
    if arguments.load:
        _predict(arguments)
        return
    from causaldask.forecasting.result import Forecast
    from causaldask.forecasting.study import forecast

    check_outputs(arguments.output, Forecast.writers, arguments.inputs)
    deliver(forecast(arguments.inputs, **keywords(arguments, ForecastOptions)), arguments.output)


def _predict(arguments: argparse.Namespace) -> None:
    from causaldask.execution.clusters.entry import connect
    from causaldask.forecasting.result import load_forecast
    from causaldask.forecasting.text import predictions_as_text
    from causaldask.output.saving import write_csv

    check_outputs(arguments.output, [".csv"], [arguments.load, *arguments.inputs])
    typed = keywords(arguments, ForecastOptions)
    usable = {"heuristic", "progress", *(f.name for f in (*fields(InputOptions), *fields(ClusterOptions)))}
    if unused := [name for name in typed if name not in usable or name == "anomalies"]:
        raise InputError(f"--{unused[0].replace('_', '-')} is for training, so it cannot go with --load")
    models = load_forecast(arguments.load)
    models = models.assemble(typed.get("heuristic", models.heuristic))
    with connect(ClusterOptions.of(keywords(arguments, ClusterOptions))):
        table = models.predict(arguments.inputs, typed["progress"], **keywords(arguments, InputOptions))
    for output in arguments.output:
        with atomic(output) as draft:
            write_csv(table, draft)
        note(f"Wrote {output}")
    shown = table.tail(24) if arguments.output or sys.stdout.isatty() else table
    if len(shown) < len(table):
        note(f"The last {len(shown)} of {len(table):,} rows:")
    print(predictions_as_text(shown))
