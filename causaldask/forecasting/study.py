"""Predict a variable with one model per block of data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np

from causaldask.execution.runs import Run
from causaldask.forecasting.options import ForecastOptions, TrainingOptions
from causaldask.forecasting.result import Forecast, ForecastRecord
from causaldask.forecasting.skill import measure_skill, skill_by_lead
from causaldask.forecasting.tasks.problem import Problem, open_problem, pose
from causaldask.forecasting.tasks.trial import Trial, run_trial
from causaldask.options.inputs import InputOptions
from causaldask.options.keywords import takes
from causaldask.wording import counted


@takes(ForecastOptions)
def forecast(data: Any, **options: Any) -> Forecast:
    """Train a block ensemble to predict `target`, measure its skill, and forecast beyond the record.

    The work runs on the current Dask client if there is one, else on local threads.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """
    settings, started = ForecastOptions.of(options), perf_counter()
    with study("forecast", data, settings) as (problem, run):
        posed = perf_counter()
        trial = run_trial(problem, settings, settings.block_size, run)
    attributes = run.record([*account(problem, trial), *_missing_predictions(trial)])
    attributes["versions"] = attributes["versions"] | {"scikit-learn": version("scikit-learn")}
    series, design = problem.series, problem.design
    reading = {spec.name for spec in fields(InputOptions)} - {"start", "end", "anomalies"}
    record = ForecastRecord(
        heuristic=settings.heuristic,
        clock={name: np.asarray(value).item() for name, value in asdict(series.timing).items()},
        members=[member.label for member in series.members],
        labels=list(problem.labels.items()),
        units=series.units[series.names.index(design.target)],
        reading={name: value for name, value in settings.given().items() if name in reading},
        blocks=describe_blocks(problem, trial),
        predictors=trial.predictors,
        skill=measure_skill(trial.held_out, trial.predictors, design),
        skill_by_lead=skill_by_lead(trial.hindcast.sums, trial.predictors, design),
        seconds={"features": posed - started, **trial.seconds},
        **attributes,
    )
    return Forecast(trial.ensemble, record, trial.held_out, trial.future, trial.recent)


@contextmanager
def study(command: str, data: Any, settings: TrainingOptions) -> Iterator[tuple[Problem, Run]]:
    """Open the input and choose the features. One cluster serves that and all that is done inside."""
    opened, target = open_problem(data, settings)
    run = Run(command, data, settings, opened.series.paths)
    with run.connected():
        yield pose(opened, target, settings, run), run


def describe_blocks(problem: Problem, trial: Trial) -> list[dict[str, Any]]:
    series, hindcast = problem.series, trial.hindcast
    return [
        {
            "start": series.label(spans[0].member, spans[0].start),
            "end": series.label(spans[-1].member, spans[-1].stop - 1),
            "rows": model.rows,
            "model": model.kind,
            "cv_rmse": model.error,
            "test_rmse": float(squares / hindcast.count) ** 0.5 if hindcast.count else np.nan,
            "seconds": model.seconds,
        }
        for spans, model, squares in zip(trial.blocks, trial.ensemble.models, hindcast.squares, strict=True)
    ]


def account(problem: Problem, trial: Trial) -> list[str]:
    rows, training = sum(problem.series.lengths), sum(problem.training.lengths)
    split = f"trained on the first {counted(training, 'row')}, and held out {rows - training:,}"
    return [*problem.series.account, *problem.notes, split, *trial.notes]


def _missing_predictions(trial: Trial) -> list[str]:
    lines = []
    for where, predictions in (("held-out", trial.held_out), ("future", trial.future)):
        if lacking := int(np.isnan(predictions.values[:, 0, 0]).sum()):
            advice = ": leave out the variables that end early, or give an earlier end" * (where == "future")
            lines.append(
                f"no prediction for {counted(lacking, where + ' step')}, where a feature is missing{advice}"
            )
    return lines
