"""The task graph of effects: survey a sample, add up cross-products, draw models, and push each cause."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.causal_effects.model.equations import CleanRows
from causaldask.causal_effects.model.measures import Measures, Query, Slopes, measure, slopes
from causaldask.causal_effects.model.posterior import draw_models
from causaldask.causal_effects.model.products import EquationProducts
from causaldask.causal_effects.model.responses import Simulator
from causaldask.causal_effects.model.states import States
from causaldask.causal_effects.model.structure import Structure
from causaldask.causal_effects.options import EffectsOptions
from causaldask.causal_effects.survey import Sampled, check_rows, take_survey
from causaldask.execution.cleaning import batches, clean_spans, fit_preprocessor, sample_spans
from causaldask.execution.graph import Graph, Keep, Node
from causaldask.execution.layout import Spans, lengths_of
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io.series import Series
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.preprocessing.preprocessor import Clean, Preprocessor, Steps

TASK_VALUES = 2**22  # draws x lags x variables x causes, in one task of responses


@dataclass(frozen=True)
class Sums:
    """Of some batches of the series."""

    products: EquationProducts
    cleaning: Cleaning

    def __add__(self, other: Sums) -> Sums:
        return Sums(self.products + other.products, self.cleaning + other.cleaning)


@dataclass(frozen=True)
class Fit:
    """What the result needs beside the measures."""

    slopes: Slopes
    states: States
    overlap: np.ndarray
    account: list[str]


def build(
    graph: Graph, series: Series, structure: Structure, query: Query, horizon: int, options: EffectsOptions
) -> tuple[Node, Node]:
    """The nodes of a Fit and of the Measures."""
    reader, spans, gap = Reader(graph, series), sample_spans(series), structure.max_lag
    # One scale for each variable at all times, so that an effect has one size in the data's units.
    steps = Steps.of(options, logarithms=not options.linear, variance_cycles=False)
    preprocessor = fit_preprocessor(reader, steps)
    sample = clean_spans(reader, preprocessor, spans, gap)
    survey = graph.task(
        "survey",
        partial(take_survey, structure, spans, horizon, not options.linear),
        *(reader.series_node, preprocessor, sample, *map(reader.rows, spans)),
        settings=graph.store and (digest(*vars(structure).values()), options.linear),
    )
    groups = batches(series)
    if groups == [spans]:
        cleaned = iter([sample])
    else:
        # These reads wait for the survey, or they would fill the memory meanwhile.
        later = Reader(graph, series, after=survey)
        cleaned = (clean_spans(later, preprocessor, group, gap) for group in groups)
    parts = []
    for number, (group, clean) in enumerate(zip(groups, cleaned, strict=True)):
        add_up, keep = partial(_sums, gap, group), Keep(Sums, f"products {number}")
        parts.append(graph.task("products", add_up, survey, clean, settings=(), keep=keep))
    [sums] = graph.reduce("merge", merge, parts)
    account = graph.task("account", _account, reader.series_node, preprocessor, sums)
    simulator = graph.task(
        "models", partial(_simulator, structure, horizon, options.draws, options.seed), survey, sums, account
    )
    count = max(TASK_VALUES // (options.draws * (horizon + 1) * structure.size), 1)
    causes = [range(structure.size)[first : first + count] for first in range(0, structure.size, count)]
    measures = [graph.task("respond", partial(_measure, query, group), simulator) for group in causes]
    fit = graph.task("slopes", partial(_fit, structure.links), simulator, sums, account)
    return fit, graph.reduce("gather", merge, measures)[0]


def _sums(max_lag: int, spans: Spans, survey: Sampled, clean: Clean) -> Sums:
    stretch = CleanRows.of(clean.values, clean.sampled, lengths_of(spans), max_lag)
    return Sums(EquationProducts.of(stretch, survey.equations, survey.own_means), clean.cleaning)


def _account(series: Series, preprocessor: Preprocessor, sums: Sums) -> list[str]:
    account = preprocessor.account(series, sums.cleaning)
    check_rows(sums.products.overlap.max())
    return account


def _simulator(
    structure: Structure, horizon: int, draws: int, seed: int, survey: Sampled, sums: Sums, _: object
) -> Simulator:
    models = draw_models(
        structure, survey.equations, sums.products, survey.states.sample, survey.centring, draws, seed
    )
    return Simulator(models, survey.states, horizon, seed)


def _measure(query: Query, causes: range, simulator: Simulator) -> Measures:
    return measure(simulator, query, causes)


def _fit(links: np.ndarray, simulator: Simulator, sums: Sums, account: list[str]) -> Fit:
    return Fit(
        slopes(simulator.models, simulator.states, links), simulator.states, sums.products.overlap, account
    )
