"""The targets' sparse models, and how their errors move together. Other learners may start from them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.dispatch import Dispatch, Pending, stacked
from causaldask.learners.pooled.models import Model, causes_in, fit_models
from causaldask.learners.pooled.pairs import Pairs
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.search import MOST_TERMS
from causaldask.learners.pooled.terms import price
from causaldask.stats.order import largest
from causaldask.stats.stepwise import DenseGram, stepwise

# Up to this many variables, the evidence on every pair is kept. Among more, it would cost more than the
# search, so a target keeps its links and this many runners-up, both lagged and within the step.
ALL_PAIRS, RUNNERS_UP = 512, 24


@dataclass(frozen=True)
class Baseline:
    """By (variable, variable): the `correlation` of the models' errors, and whether each helps to explain
    the other's. `pairs` are those on which every learner is to report."""

    models: dict[int, Model]
    correlation: np.ndarray
    neighbours: np.ndarray
    pairs: Pairs


class _Ties(NamedTuple):
    """Of one target: the variables that explain its errors, and those whose evidence is worth keeping."""

    explaining: np.ndarray
    listed: np.ndarray


def fit_baseline(dispatch: Dispatch) -> Pending:
    models = dispatch.by_target("search", fit_models)
    correlation = dispatch.by_target("couple", _error_correlation, models, join=stacked)
    ties = dispatch.by_target("couple", _ties, models, correlation)
    return dispatch.once("couple", _baseline, models, correlation, ties)


def _error_correlation(record: Record, targets: range, models: dict[int, Model]) -> np.ndarray:
    """By (target, variable). Scaled so that the count of all samples gives each pair's own chi-square."""
    if len(models) < 2:
        raise InputError(
            f"too few complete rows: with max_lag {record.terms.max_lag} there are {record.gram.count:,} "
            "samples, and no link can be tested on those. Bring more rows, or lower max_lag"
        )
    size, fitted = record.terms.variables, np.array(list(models))
    columns = np.concatenate([model.columns for model in models.values()])
    owners = np.repeat(fitted, [len(model.columns) for model in models.values()])
    slopes, spreads = np.concatenate([model.slopes for model in models.values()]), np.full(size, np.inf)
    spreads[fitted] = [model.spread for model in models.values()]
    correlation = np.zeros((len(targets), size))
    for row, target in zip(correlation, targets, strict=True):
        if model := models.get(target):
            products = model.weights @ record.gram.rows(model.with_target) / model.spread
            row[:] = (products[:size] - np.bincount(owners, slopes * products[columns], size)) / spreads
            row /= np.where(
                np.arange(size) == target, 1, np.sqrt(record.overlap_inflation(target).clip(1e-6))
            )
    return correlation.clip(-1, 1)


def _ties(
    record: Record, targets: range, models: dict[int, Model], correlation: np.ndarray
) -> dict[int, _Ties]:
    assumptions, terms, count, ties = record.assumptions, record.terms, record.gram.count, {}
    gram, most = DenseGram(correlation, count), min(MOST_TERMS, count // constants.ROWS_PER_TERM)
    for target in targets:
        possible, squares = assumptions.same_step[target], np.square(correlation[target])
        # Two causes of a third are tied only once it is given, so the plain correlation must show too.
        plain, picks = possible & (count * squares > price(assumptions.level / 6)), np.empty(0, int)
        if plain.any():
            picks = stepwise(
                gram, target, np.where(possible, price(assumptions.level / 2), np.inf), most
            ).columns
        listed = np.arange(terms.variables if terms.variables <= ALL_PAIRS else 0)
        if not len(listed) and (model := models.get(target)):
            t_values = np.abs(model.t_values.reshape(terms.depth, -1)) * assumptions.usable(
                target, terms.depth
            )
            runners_up = (
                largest(own, RUNNERS_UP, 0)
                for own in (t_values[1:].max(axis=0, initial=0), squares * possible)
            )
            listed = np.concatenate([np.array(causes_in(terms, model), int), picks, *runners_up])
        ties[target] = _Ties(
            picks[plain[picks]], np.append(listed, np.flatnonzero(assumptions.required[:, target]))
        )
    return ties


def _baseline(
    record: Record, models: dict[int, Model], correlation: np.ndarray, ties: dict[int, _Ties]
) -> Baseline:
    size = record.terms.variables
    pairs = Pairs.of(size, *(target * size + own.listed for target, own in ties.items()))
    explains, neighbours = np.zeros((2, size, size), bool)
    for target, own in ties.items():
        explains[target, own.explaining] = True
    mutual, known = explains[pairs.at], record.assumptions.required_at[*pairs.at, 0]
    neighbours[pairs.at] = ((mutual & mutual[pairs.reverse]) | known | known[pairs.reverse]) & (
        correlation[pairs.at] != 0
    )
    return Baseline(models, correlation, neighbours, pairs)
