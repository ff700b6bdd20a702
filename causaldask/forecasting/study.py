"""Predict a variable with one model per block of data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from datetime import UTC, datetime
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np

from causaldask.execution.runs import new_graph, place, provenance, takes
from causaldask.execution.store import digest
from causaldask.forecasting.options import ForecastOptions, TrainingOptions
from causaldask.forecasting.result import Forecast, Record
from causaldask.forecasting.skill import measure_skill
from causaldask.forecasting.tasks.problem import Problem, Runner, open_problem, pose
from causaldask.forecasting.tasks.trial import Trial, run_trial
from causaldask.options.inputs import InputOptions
from causaldask.wording import counted


@takes(ForecastOptions)
def forecast(data: Any, **options: Any) -> Forecast:
    """Train a block ensemble to predict `target`, measure its skill, and forecast beyond the record.

    `data` is anything that `discover` takes. The work runs on the current Dask client if there is one,
    else on local threads.
    """
    settings, started = ForecastOptions.of(options), perf_counter()
    with study("forecast", data, settings) as (problem, runner):
        posed = perf_counter()
        trial = run_trial(problem, settings, settings.block_size, runner)
    attributes = provenance("forecast", data, settings)
    attributes["versions"] = attributes["versions"] | {"scikit-learn": version("scikit-learn")}
    reading = {spec.name for spec in fields(InputOptions)} - {"start", "end", "anomalies"}
    record = Record(
        heuristic=settings.heuristic,
        clock={name: np.asarray(value).item() for name, value in asdict(problem.series.timing).items()},
        members=[member.label for member in problem.series.members],
        labels=list(problem.labels.items()),
        reading={name: value for name, value in settings.given().items() if name in reading},
        blocks=describe_blocks(problem, trial),
        skill=measure_skill(trial.held_out, problem.design),
        seconds={"features": posed - started, **trial.seconds},
        account=[*account(problem, trial), *_doubts(trial)],
        inputs=list(problem.series.paths),
        **attributes,
    )
    return Forecast(trial.ensemble, record, trial.held_out, trial.future)


@contextmanager
def study(command: str, data: Any, settings: TrainingOptions) -> Iterator[tuple[Problem, Runner]]:
    """Open the input, choose the features, and at the end list the run in its store."""
    opened, target = open_problem(data, settings)
    paths = list(opened.series.paths)
    graph = new_graph(settings, paths)
    runner = Runner(graph.store, settings.progress)
    with place(settings, graph, paths):
        yield pose(opened, target, settings, runner), runner
    if graph.store:
        attributes = provenance(command, data, settings) | {"inputs": paths}
        name = digest(paths or sorted(runner.entries.values()), attributes["settings"])[:8]
        run = {"kind": "forecast", "finished": datetime.now(UTC).isoformat(), "entries": runner.entries}
        graph.store.record_run(name, run | {"attributes": attributes})


def describe_blocks(problem: Problem, trial: Trial) -> list[dict[str, Any]]:
    series, scored = problem.series, trial.scored
    return [
        {
            "start": series.label(spans[0].member, spans[0].start),
            "end": series.label(spans[-1].member, spans[-1].stop - 1),
            "rows": model.rows,
            "model": model.kind,
            "cv_rmse": model.error,
            "test_rmse": float(squares / scored.rows) ** 0.5 if scored.rows else np.nan,
            "seconds": model.seconds,
        }
        for spans, model, squares in zip(trial.blocks, trial.ensemble.models, scored.squares, strict=True)
    ]


def account(problem: Problem, trial: Trial) -> list[str]:
    rows, training = sum(problem.series.lengths), sum(problem.training.lengths)
    split = f"trained on the first {counted(training, 'row')}, and held out {rows - training:,}"
    return [*problem.series.account, *problem.notes, split, *trial.notes]


def _doubts(trial: Trial) -> list[str]:
    doubts = []
    for where, predictions in (("held-out", trial.held_out), ("future", trial.future)):
        if lacking := int(np.isnan(predictions.values[:, 0, 0]).sum()):
            doubts.append(
                f"no prediction for {counted(lacking, where + ' step')}, where a feature is missing"
            )
    return doubts
