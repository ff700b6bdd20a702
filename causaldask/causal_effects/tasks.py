"""The task graph of effects: survey a sample, add up cross-products, draw models, and push each cause."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.causal_effects.model.design import design
from causaldask.causal_effects.model.equations import CleanRows, Equation
from causaldask.causal_effects.model.measures import Query, Slopes, measure, slopes
from causaldask.causal_effects.model.posterior import CHAINS, Draws, Posterior
from causaldask.causal_effects.model.products import EquationProducts
from causaldask.causal_effects.model.responses import Simulator
from causaldask.causal_effects.model.states import States
from causaldask.causal_effects.model.structure import Loading, Structure
from causaldask.causal_effects.options import EffectsOptions
from causaldask.causal_effects.survey import Sampled, check_rows, take_survey
from causaldask.ensemble.default.sharing import target_groups
from causaldask.execution.cleaning import batches, clean_spans, fit_preprocessor, sample_spans
from causaldask.execution.graph import Graph, Keep, Node
from causaldask.execution.layout import Spans, lengths_of
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io.series import Series
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.preprocessing.preprocessor import Clean, Preprocessor, Steps

FEWEST_CAUSES = 4  # in a task of responses; each takes up to a quarter of a second in a nonlinear system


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
    known = graph.constant(structure, digest(*vars(structure).values()) if graph.store else None)
    survey = graph.task(
        "survey",
        partial(take_survey, spans, horizon),
        *(known, reader.series_node, preprocessor, sample, *map(reader.rows, spans)),
        settings=horizon,
    )
    groups, shares, curves = batches(series), target_groups(structure.size), not options.linear
    designs = [
        graph.task("design", partial(_design, curves, own), known, survey, settings=(curves, own))
        for own in shares
    ]
    equations = graph.task("join", merge, *designs, settings=())
    if groups == [spans]:
        cleaned = iter([sample])
    else:
        # These reads wait for the equations, or they would fill the memory meanwhile.
        later = Reader(graph, series, after=equations)
        cleaned = (clean_spans(later, preprocessor, group, gap) for group in groups)
    parts = []
    for number, (group, clean) in enumerate(zip(groups, cleaned, strict=True)):
        add_up, keep = partial(_sums, gap, group), Keep(Sums, f"products {number}")
        parts.append(graph.task("products", add_up, survey, equations, clean, settings=(), keep=keep))
    [sums] = graph.reduce("merge", merge, parts)
    account = graph.task("account", _account, reader.series_node, preprocessor, sums)
    prepare = partial(_posterior, options.draws, options.seed)
    posterior = graph.task("posterior", prepare, known, survey, equations, sums, account)
    draws = [
        graph.task("draw", partial(_draw_driven, own, chain), posterior, survey)
        for own in structure.hidden_groups()
        for chain in range(CHAINS)
    ]
    draws += [graph.task("draw", partial(Posterior.draw, effects=own), posterior) for own in shares]
    simulator = graph.task("models", partial(_simulator, horizon), posterior, survey, *draws)
    measures = [
        graph.task("respond", partial(measure, query=query, causes=own), simulator)
        for own in target_groups(structure.size, fewest=FEWEST_CAUSES)
    ]
    fit = graph.task("slopes", _fit, known, simulator, sums, account)
    return fit, graph.reduce("gather", merge, measures)[0]


def _design(curves: bool, effects: range, structure: Structure, survey: Sampled) -> list[Equation]:
    return design(structure, survey.states.sample, curves, effects)


def _sums(max_lag: int, spans: Spans, survey: Sampled, equations: list[Equation], clean: Clean) -> Sums:
    stretch = CleanRows.of(clean.values, clean.sampled, lengths_of(spans), max_lag)
    return Sums(EquationProducts.of(stretch, equations, survey.own_means), clean.cleaning)


def _account(series: Series, preprocessor: Preprocessor, sums: Sums) -> list[str]:
    account = preprocessor.account(series, sums.cleaning)
    check_rows(sums.products.overlap.max())
    return account


def _posterior(
    draws: int,
    seed: int,
    structure: Structure,
    survey: Sampled,
    equations: list[Equation],
    sums: Sums,
    _: object,
) -> Posterior:
    return Posterior.of(
        structure, equations, sums.products, survey.states.sample, survey.centring, draws, seed
    )


def _draw_driven(loadings: list[Loading], chain: int, posterior: Posterior, survey: Sampled) -> Draws:
    return posterior.draw_driven(loadings, chain, survey.states.sample)


def _simulator(horizon: int, posterior: Posterior, survey: Sampled, *draws: Draws) -> Simulator:
    return Simulator(posterior.models(*draws), survey.states, horizon, posterior.seed)


def _fit(structure: Structure, simulator: Simulator, sums: Sums, account: list[str]) -> Fit:
    states = simulator.states
    return Fit(slopes(simulator.models, states, structure.links), states, sums.products.overlap, account)
