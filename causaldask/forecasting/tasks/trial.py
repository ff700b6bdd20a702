"""Train an ensemble at one block size, and try it on the held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.execution.runs import Run
from causaldask.forecasting.ensemble import BlockEnsemble, Predictions
from causaldask.forecasting.forecaster import BaselineForest, Forecaster
from causaldask.forecasting.models.examples import FEWEST_ROWS
from causaldask.forecasting.models.model import BlockModel
from causaldask.forecasting.models.training import deal
from causaldask.forecasting.options import TrainingOptions, shares
from causaldask.forecasting.tasks import training
from causaldask.forecasting.tasks.predicting import Hindcast, Outlook, PredictionTasks
from causaldask.forecasting.tasks.problem import Problem
from causaldask.options.blocks import HEURISTICS, BlockSize
from causaldask.wording import counted


@dataclass(frozen=True, eq=False)
class Trial:
    ensemble: BlockEnsemble
    blocks: list[Spans]  # of each model
    baseline: BaselineForest
    predictors: list[str]
    hindcast: Hindcast
    held_out: Predictions
    future: Predictions
    recent: Predictions
    seconds: dict[str, float]  # by the clock
    notes: list[str]


def run_trial(
    problem: Problem,
    options: TrainingOptions,
    size: BlockSize | None,
    run: Run,
    baseline: BaselineForest | None = None,
) -> Trial:
    """`baseline` is that of an earlier trial."""
    started, reader = perf_counter(), Reader(run.graph(), problem.training)
    kinds = _blocks_and_kinds(problem, options, size)
    nodes = [training.train_block(reader, problem.design, *item, options.seed) for item in kinds.items()]
    share = training.baseline_share(problem.training, problem.baseline, options.baseline_rows)
    if baseline is None and share and options.holdout:
        nodes.append(training.train_baseline(reader, problem.baseline, share, options.seed))
    models = run.compute(reader.graph, *nodes)
    baseline = baseline or BaselineForest(
        problem.baseline, models[-1] if len(models) > len(kinds) else BlockModel()
    )
    fitted = {spans: model for spans, model in zip(kinds, models, strict=False) if model.kind}
    if not fitted:
        raise InputError(
            f"no block has {FEWEST_ROWS} rows with the target and all its features "
            f"present (the most is {max(model.rows for model in models[: len(kinds)])}): leave out the "
            "variables with gaps, or use fewer lags or larger blocks"
        )
    ensemble, trained = BlockEnsemble.of(problem.design, list(fitted.values())), perf_counter()

    forecaster = Forecaster(ensemble, tuple(HEURISTICS), baseline)
    tasks = PredictionTasks(Reader(run.graph(), problem.series), forecaster)
    nodes = [tasks.hindcast(problem.training.lengths, adaptive=True), tasks.outlook()]
    hindcast, outlook = run.compute(tasks.reader.graph, *nodes)
    if ensemble.has_intervals:
        ensemble = replace(ensemble, widening=hindcast.widening)
    held_out, future = _held_out(hindcast, outlook, problem), _future(outlook, ensemble)
    seconds = {"training": trained - started, "predicting": perf_counter() - trained}
    notes = _describe(len(kinds) - len(fitted), baseline, share, problem)
    return Trial(
        ensemble,
        list(fitted),
        baseline,
        forecaster.predictors,
        hindcast,
        held_out,
        future,
        outlook.recent,
        seconds,
        notes,
    )


def _blocks_and_kinds(problem: Problem, options: TrainingOptions, size: BlockSize | None) -> dict[Spans, str]:
    series = problem.training
    blocks = training.cut(series, problem.design, size)
    kinds = dict(zip(blocks, deal(shares(options.models), len(blocks)), strict=True))
    if options.window:
        blocks = layout.latest(blocks, series.lengths, layout.rows_in(options.window, series))
    return {spans: kinds[spans] for spans in blocks}


def _held_out(hindcast: Hindcast, outlook: Outlook, problem: Problem) -> Predictions:
    """The record ends with the target's last value."""
    rows = hindcast.predictions
    rows = rows.take(rows.positions < outlook.ends[rows.members])
    if problem.order is None:
        return rows
    rows = replace(rows, positions=problem.order[rows.positions])
    return rows.take(np.argsort(rows.positions))


def _future(outlook: Outlook, ensemble: BlockEnsemble) -> Predictions:
    """The `horizon` steps after that, with the intervals widened as the held-out rows asked."""
    rows, design = outlook.predictions, ensemble.design
    rows = rows.take(rows.positions < outlook.ends[rows.members] + design.horizon)
    heuristics = rows.bounds.shape[1]
    centres, factors = (
        rows.values[:, :heuristics, :1],
        ensemble.widening[:heuristics, rows.leads - design.leads[0]],
    )
    return replace(rows, bounds=centres + (rows.bounds - centres) * factors.T[..., None])


def _describe(empty: int, baseline: BaselineForest, share: float, problem: Problem) -> list[str]:
    notes = [f"no model for {counted(empty, 'block')} with under {FEWEST_ROWS} complete rows"] * bool(empty)
    if baseline.model.kind:
        rows = "all training rows"
        if share < 1:
            rows = (
                f"a random {baseline.model.rows:,} of the {sum(problem.training.lengths):,} training rows "
                "(--baseline-rows all takes every one)"
            )
        notes.append(
            f"the baseline forest has {counted(len(baseline.design.features), 'feature')} and {rows}"
        )
    return notes
