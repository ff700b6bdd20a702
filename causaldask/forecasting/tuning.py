"""Find the block size and the heuristic that suit the user's own data."""

from __future__ import annotations

from typing import Any

import pandas as pd

from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.forecasting.ensemble import REFERENCES
from causaldask.forecasting.options import TuneOptions
from causaldask.forecasting.skill import Skill, measure_skill
from causaldask.forecasting.study import account, describe_blocks, study
from causaldask.forecasting.tasks.problem import Problem
from causaldask.forecasting.tasks.training import cut, usual_rows
from causaldask.forecasting.tasks.trial import Trial, run_trial
from causaldask.forecasting.tuning_result import Tuning
from causaldask.options.blocks import HEURISTICS, block_size
from causaldask.options.keywords import takes

_SIZES = 5
_FEWEST_ROWS = 64


@takes(TuneOptions)
def tune(data: Any, **options: Any) -> Tuning:
    """Train a block ensemble at several block sizes, weigh each by every heuristic, and recommend one.

    The features are chosen once, and the baseline forest is trained once.

    Parameters
    ----------
    data
        Anything that `discover` takes.
    """
    settings = TuneOptions.of(options)
    rows, blocks, baseline = [], [], None
    with study("tune", data, settings) as (problem, run):
        sizes = settings.block_sizes or _usual_sizes(problem)
        for size in sizes:  # refuse a bad size before any training
            cut(problem.training, problem.design, block_size(size))
        for size in sizes:
            trial = run_trial(problem, settings, block_size(size), run, baseline)
            baseline, skill = trial.baseline, measure_skill(trial.held_out, trial.predictors, problem.design)
            if not skill:
                raise InputError("no held-out row has the target and all its features: raise holdout")
            rows += [_row(size, heuristic, trial, skill) for heuristic in settings.heuristics or HEURISTICS]
            blocks += [{"block_size": size, **block} for block in describe_blocks(problem, trial)]
    seconds = {"forest": trial.baseline.model.seconds}
    references = {n: skill[n] | {"seconds": seconds.get(n, 0.0)} for n in REFERENCES if n in skill}
    tables = pd.DataFrame(rows), pd.DataFrame(blocks), pd.DataFrame.from_dict(references, "index")
    return Tuning(problem.design.target, *tables, run.record(account(problem, trial)))


def _usual_sizes(problem: Problem) -> tuple[str, ...]:
    """Halvings of the whole training part, or of four of the blocks that `forecast` would choose.

    Of sizes that give the same number of blocks, only the largest is tried.
    """
    whole = layout.power_of_two(sum(problem.training.lengths))
    largest = min(whole, 4 * usual_rows(problem.training, problem.design))
    sizes = [largest >> halvings for halvings in reversed(range(_SIZES))]
    usable = [str(size) for size in sizes if size >= _FEWEST_ROWS + problem.design.reach or size == largest]
    by_count = {len(cut(problem.training, problem.design, block_size(size))): size for size in usable}
    return tuple(by_count.values())


def _row(size: str, heuristic: str, trial: Trial, skill: Skill) -> dict[str, Any]:
    training = [model.seconds for model in trial.ensemble.models]
    predicting = trial.hindcast.seconds[trial.ensemble.weights(heuristic) > 0]
    return {
        "block_size": size,
        "heuristic": heuristic,
        "models": len(predicting),
        **{name: value for name, value in skill[heuristic].items() if name != "rows"},
        "seconds": sum(training) + float(predicting.sum()),
        "longest_block": max(training),
    }
