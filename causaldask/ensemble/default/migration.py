"""Entries of a run store of format 1, as the statistics of today's method."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.multiplying import sample_of
from causaldask.ensemble.default.seasons import Calendar
from causaldask.ensemble.default.statistics import Account, Cuts, Statistics
from causaldask.ensemble.default.survey import Measurement, Survey
from causaldask.execution.graph import Graph, Keep
from causaldask.learners.pooled.grams import SharedGram
from causaldask.learners.pooled.pool import Layer, Pool
from causaldask.learners.pooled.stretch import Stretch
from causaldask.learners.pooled.terms import BACKGROUND, NO_TERMS, PRODUCT, Terms
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.stats.screening import Screening
from causaldask.stats.toeplitz import LaggedScatter

# These name the stored arrays that are still needed.


@dataclass(frozen=True)
class _Terms:
    max_lag: int
    curves: np.ndarray


@dataclass(frozen=True)
class _Recipe:
    used: np.ndarray
    terms: _Terms


@dataclass(frozen=True)
class _Stretch:
    values: np.ndarray
    missing: np.ndarray
    partition: np.ndarray


@dataclass(frozen=True)
class _Treatment:
    cleaning: Cleaning


@dataclass(frozen=True)
class _Survey:
    recipe: _Recipe
    screening: Screening
    stretch: _Stretch
    treatment: _Treatment


@dataclass(frozen=True)
class _Proposal:
    extras: np.ndarray


@dataclass(frozen=True)
class _Pool:
    partition: np.ndarray
    absent: np.ndarray
    counts: np.ndarray
    scatters: np.ndarray


@dataclass(frozen=True)
class _Pooled:
    pool: _Pool
    treatment: _Treatment


def recall_format_1(graph: Graph, entries: dict[str, str], cuts: Cuts, names: tuple[str, ...]) -> Statistics:
    survey = graph.task("survey", _survey, graph.recall(entries, Keep(_Survey, "survey")))
    proposals = [
        graph.recall(entries, Keep(_Proposal, label)) for label in entries if label.startswith("terms/")
    ]
    design = graph.task("design", _design, survey, *proposals)
    moments = {
        index: graph.task(
            "moments", _moments, design, graph.recall(entries, Keep(_Pooled, f"moments/{index}"))
        )
        for index, numbers in enumerate(cuts.batches)
        if max(numbers) >= 0
    }
    account = graph.task("account", partial(_account, names), *(moments.values() or [survey]))
    return Statistics(
        survey, sample_of(graph, survey, cuts.surveyed, len(names)), design, account, moments, {}
    )


def _survey(old: _Survey) -> Survey:
    used, terms, steps = old.recipe.used, old.recipe.terms, len(old.stretch.partition)
    return Survey(
        used,
        old.screening,
        Terms(len(used), terms.max_lag, terms.max_lag, terms.curves, np.empty((0, 2)), NO_TERMS),
        Stretch(old.stretch.values, old.stretch.missing, old.stretch.partition, np.arange(steps)),
        Calendar(0, 0, *np.zeros((2, steps), np.int8)),
        old.treatment.cleaning,
    )


def _design(survey: Survey, *proposals: _Proposal) -> Measurement:
    """A shape of -n was the running mean of n steps."""
    extras = np.unique(np.vstack([proposal.extras for proposal in proposals]), axis=0)
    running = extras[:, 2] < PRODUCT
    extras[running, 1] -= (extras[running, 2] + 1) * len(survey.used)
    extras[running, 2] = BACKGROUND
    return Measurement(survey.used, survey.terms.extended(extras), [])


def _moments(design: Measurement, old: _Pooled) -> BatchMoments:
    pool, width = old.pool, design.terms.linear
    layers = [
        Layer(
            SharedGram(LaggedScatter.whole(scatter[:width, :width]), scatter[width:], count),
            count * np.outer(~absent, ~absent),
            {},
            {},
        )
        for absent, count, scatter in zip(pool.absent, pool.counts.tolist(), pool.scatters, strict=True)
    ]
    return BatchMoments.of(
        Pool.summing(zip(pool.partition.tolist(), layers, strict=True)), old.treatment.cleaning
    )


def _account(names: tuple[str, ...], *sources: Survey | BatchMoments) -> Account:
    return Account("\n".join(merge(*(source.cleaning for source in sources)).describe(names)))
