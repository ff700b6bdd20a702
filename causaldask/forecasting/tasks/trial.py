"""Train an ensemble at one block size, and try it on the held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.layout import Spans
from causaldask.forecasting.models.model import Model
from causaldask.forecasting.models.training import FEWEST_ROWS, deal
from causaldask.forecasting.options import TrainingOptions, shares
from causaldask.forecasting.tasks import training
from causaldask.forecasting.tasks.predicting import Baseline, Ensemble, Predictions, Predictor, Scored
from causaldask.forecasting.tasks.problem import Problem, Runner
from causaldask.options.blocks import HEURISTICS, BlockSize
from causaldask.wording import counted

_PADDING_ROWS = 400  # an index file is often filled with flags to the end of its last year


@dataclass(frozen=True, eq=False)
class Trial:
    ensemble: Ensemble
    blocks: list[Spans]  # of each model
    baseline: Baseline
    scored: Scored
    held_out: Predictions
    future: Predictions
    seconds: dict[str, float]  # by the clock
    notes: list[str]


def run_trial(
    problem: Problem,
    options: TrainingOptions,
    size: BlockSize | None,
    runner: Runner,
    baseline: Baseline | None = None,
) -> Trial:
    """`baseline` is that of an earlier trial."""
    started, reader = perf_counter(), runner.reader(problem.training)
    kinds = _blocks_and_kinds(problem, options, size)
    nodes = [training.train_block(reader, problem.design, *item, options.seed) for item in kinds.items()]
    share = training.baseline_share(problem.training, problem.baseline, options.baseline_rows)
    if baseline is None and share and options.holdout:
        nodes.append(training.train_baseline(reader, problem.baseline, share, options.seed))
    models = runner.run(reader.graph, nodes)
    baseline = baseline or Baseline(
        problem.baseline, models[-1] if len(models) > len(kinds) else Model.none()
    )
    fitted = {spans: model for spans, model in zip(kinds, models, strict=False) if model.kind}
    if not fitted:
        raise InputError(
            f"no block has {FEWEST_ROWS} rows with the target and all its features "
            f"present (the most is {max(model.rows for model in models[: len(kinds)])}): leave out the "
            "variables with gaps, or use fewer lags or larger blocks"
        )
    ensemble, trained = Ensemble(problem.design, tuple(fitted.values())), perf_counter()

    reader = runner.reader(problem.series)
    predictor = Predictor(reader, ensemble, HEURISTICS, baseline)
    latest = [max(length - _PADDING_ROWS, 0) for length in problem.series.lengths]
    scored, ending = runner.run(
        reader.graph, [predictor.from_rows(s) for s in (problem.training.lengths, latest)]
    )
    seconds = {"training": trained - started, "predicting": perf_counter() - trained}
    held_out, future = _split(scored.predictions, ending.predictions, problem)
    notes = _describe(len(kinds) - len(fitted), baseline, share, problem)
    return Trial(ensemble, list(fitted), baseline, scored, held_out, future, seconds, notes)


def _blocks_and_kinds(problem: Problem, options: TrainingOptions, size: BlockSize | None) -> dict[Spans, str]:
    series = problem.training
    blocks = training.cut(series, problem.design, size)
    kinds = dict(zip(blocks, deal(shares(options.models), len(blocks)), strict=True))
    if options.window:
        blocks = layout.latest(blocks, series.lengths, layout.rows_in(options.window, series))
    return {spans: kinds[spans] for spans in blocks}


def _split(held_out: Predictions, ending: Predictions, problem: Problem) -> tuple[Predictions, Predictions]:
    """The predictions within the record, and those beyond it. It ends with the target's last value."""
    stops, horizon = np.array([member.stop for member in problem.series.members]), problem.design.horizon
    if horizon:
        seen = ending.take(~np.isnan(ending.observed))
        stops[seen.members] = np.iinfo(stops.dtype).min
        np.maximum.at(stops, seen.members, seen.positions + 1)
    held_out = held_out.take(held_out.positions < stops[held_out.members])
    if problem.order is not None:
        held_out = replace(held_out, positions=problem.order[held_out.positions])
        held_out = held_out.take(np.argsort(held_out.positions))
    ahead = ending.positions - stops[ending.members]
    return held_out, ending.take((ahead >= 0) & ((ahead < horizon) | ~np.isnan(ending.values[:, 0, 0])))


def _describe(empty: int, baseline: Baseline, share: float, problem: Problem) -> list[str]:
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
