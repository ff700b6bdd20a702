"""The task graph of the default method.

A survey fixes the scales and proposes terms. If its sample is not the whole series, a task per batch then
takes the terms' cross-products, and a tree merges them by partition. Each target's model is fitted from
those, a task per (voter, partition) tests it, and the readings are reduced to one graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causaldask.ensemble.batches import Batch, cut, sample_rows, surveyed
from causaldask.ensemble.conclusion import Conclusion
from causaldask.ensemble.consensus import decide
from causaldask.ensemble.explaining import account_of, diagnostics_of
from causaldask.ensemble.panel import Panel
from causaldask.ensemble.question import Question
from causaldask.ensemble.survey import Pooled, Recipe, Survey, pool_batch, prior_of, take_survey
from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.graph import Graph, Keep, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.learners.whole.fits import Fit, fit_target
from causaldask.learners.whole.pool import Pool
from causaldask.learners.whole.proposals import propose
from causaldask.learners.whole.same_step import couple
from causaldask.learners.whole.sample import WHOLE, Sample
from causaldask.learners.whole.search import Prior
from causaldask.learners.whole.table import Table
from causaldask.learners.whole.voters import Network, Reading, read
from causaldask.preprocessing.preparing import merge

TARGETS_PER_TASK = 32
GATHERED_VALUES = 2**24  # of cross-products, that the driver takes back from a cluster


@dataclass(frozen=True)
class Proposal:
    extras: np.ndarray


@dataclass(frozen=True)
class Cuts:
    """The partition of each atom: of the survey's sample, and of each batch of a long series."""

    surveyed: list[int]
    batches: list[list[int]]


@dataclass(frozen=True)
class Statistics:
    """The nodes that stand in for the series. `pools` are by batch."""

    survey: Node
    sample: Node
    proposals: list[Node]
    pools: dict[int, Node]


def gather(
    reader: Reader, parts: Sequence[Spans], question: Question, max_lag: int | None
) -> tuple[Statistics, Cuts]:
    graph, series, size = reader.graph, reader.series, len(question.names)
    batches, numbers = cut(parts, series.lengths, size)
    is_long = sum(layout.length(batch.spans) for batch in batches) > sample_rows(size, max_lag)
    chosen = surveyed(batches, size) if is_long else range(len(batches))
    cuts = Cuts([n for index in chosen for n in numbers[index]], numbers if is_long else [])

    def timing(batch: Batch) -> object:
        return graph.store and (batch, [series.clock(span) for span in batch.spans])

    asked = graph.constant(
        question, digest(question.preparation, question.anomalies, question.possible, question.required)
    )
    sources = [batches[index] for index in chosen]
    most_rows = sample_rows(size, max_lag) if is_long else None
    survey = graph.task(
        "survey",
        partial(take_survey, sources, most_rows, max_lag),
        reader.series_node,
        asked,
        *(reader.rows(span) for batch in sources for span in batch.spans),
        settings=([timing(batch) for batch in sources], most_rows, max_lag),
        keep=Keep(Survey, "survey"),
    )
    sample = graph.task(
        "lag", partial(_sample, cuts.surveyed), survey, settings=[n < 0 for n in cuts.surveyed]
    )
    proposals = [
        graph.task(
            "propose",
            partial(_propose, group),
            survey,
            sample,
            asked,
            settings=group,
            keep=Keep(Proposal, f"terms/{index}"),
        )
        for index, group in enumerate(_groups(size))
    ]
    pools = {}
    if is_long:
        recipe = graph.task("survey", _recipe, survey, *proposals, settings=())
        # Reads wait for the recipe, or they would fill the memory while it is being made.
        reader = Reader(graph, series, after=recipe)
        for index, batch in enumerate(batches):
            pools[index] = graph.task(
                "moments",
                partial(pool_batch, batch, question.anomalies),
                reader.series_node,
                recipe,
                *map(reader.rows, batch.spans),
                settings=timing(batch),
                keep=Keep(Pooled, f"moments/{index}"),
            )
    return Statistics(survey, sample, proposals, pools), cuts


def recall(graph: Graph, entries: dict[str, str], cuts: Cuts) -> Statistics:
    """The same from a finished run's entries."""
    survey = graph.recall(entries, Keep(Survey, "survey"))
    count = sum(label.startswith("terms/") for label in entries)
    return Statistics(
        survey,
        graph.task("lag", partial(_sample, cuts.surveyed), survey),
        [graph.recall(entries, Keep(Proposal, f"terms/{index}")) for index in range(count)],
        {
            i: graph.recall(entries, Keep(Pooled, f"moments/{i}"))
            for i, atoms in enumerate(cuts.batches)
            if max(atoms) >= 0
        },
    )


def conclude(
    graph: Graph,
    statistics: Statistics,
    cuts: Cuts,
    question: Question,
    voters: Sequence[str],
    periods: Sequence[tuple[str, str, int]],
    alpha: float,
    heuristic: str,
) -> Node:
    """The node of a Conclusion. `periods` describes each partition."""
    survey, size = statistics.survey, len(question.names)
    pools = [
        graph.task("merge", partial(_relabel, cuts.batches[i]), pool) for i, pool in statistics.pools.items()
    ]
    pools = graph.reduce("merge", merge, pools, to=int(np.clip(GATHERED_VALUES // (6 * size) ** 2, 8, 256)))
    graph.stage([survey, *statistics.proposals])
    graph.stage(pools)
    pooled = graph.reduce("merge", merge, pools)
    recipe = graph.task("survey", _recipe, survey, *statistics.proposals)
    table = graph.task("table", _table, statistics.sample, recipe, *pooled)
    prior = graph.task("table", partial(_prior, question, alpha), survey)
    groups = _groups(size)
    fits = [graph.task("search", partial(_fit, group), table, prior) for group in groups]
    network = graph.task(
        "couple", partial(_couple, question.same_step and "pcmci" in voters), table, prior, *fits
    )
    readings = []
    for voter in voters:
        jobs = [
            *((WHOLE, group) for group in groups),
            *((number, range(size)) for number in range(len(periods))),
        ]
        tests = [graph.task(f"learn-{voter}", partial(_read, voter, *job), table, network) for job in jobs]
        readings += graph.reduce(f"data-vote-{voter}", _collect, tests)
    finish = partial(_conclude, question, voters, periods, alpha, heuristic)
    last = graph.task("algorithm-vote", finish, survey, table, prior, network, *readings, *pooled)
    graph.stage([last])
    return last


def _groups(variables: int) -> list[range]:
    return [
        range(start, min(start + TARGETS_PER_TASK, variables))
        for start in range(0, variables, TARGETS_PER_TASK)
    ]


def _prior(question: Question, alpha: float, survey: Survey) -> Prior:
    return prior_of(question, survey.recipe.used, alpha)


def _sample(numbers: list[int], survey: Survey) -> Sample:
    partition = np.array([*numbers, -1])[survey.stretch.partition]
    return Sample.of(replace(survey.stretch, partition=partition), survey.recipe.terms)


def _propose(group: range, survey: Survey, sample: Sample, question: Question) -> Proposal:
    targets = [target for target in group if target < sample.terms.variables]
    return Proposal(propose(sample, prior_of(question, survey.recipe.used), targets))


def _recipe(survey: Survey, *proposals: Proposal) -> Recipe:
    extras = np.unique(np.vstack([proposal.extras for proposal in proposals]), axis=0)
    return replace(survey.recipe, terms=replace(survey.recipe.terms, extras=extras))


def _relabel(numbers: list[int], pooled: Pooled) -> Pooled:
    pool = pooled.pool
    partition = np.array(numbers)[pool.partition]
    kept = partition >= 0
    relabelled = Pool(partition[kept], pool.absent[kept], pool.counts[kept], pool.scatters[kept])
    return replace(pooled, pool=relabelled)


def _table(sample: Sample, recipe: Recipe, pooled: Pooled | None = None) -> Table:
    return Table.of(sample.extended(recipe.terms.extras), pooled.pool if pooled else None)


def _fit(group: range, table: Table, prior: Prior) -> list[Fit]:
    fits = (fit_target(table, prior, target) for target in group if target < table.terms.variables)
    return [fit for fit in fits if fit is not None]


def _couple(same_step: bool, table: Table, prior: Prior, *groups: list[Fit]) -> Network:
    fits = {fit.target: fit for group in groups for fit in group}
    if len(fits) < 2:
        lag = table.terms.max_lag
        raise InputError(
            f"too few complete rows: with max_lag {lag} there are {table.gram.count:,} samples, and no link "
            "can be tested on those. Bring more rows, or lower max_lag"
        )
    return Network(fits, couple(table, fits, prior), same_step)


def _read(voter: str, partition: int, targets: range, table: Table, network: Network) -> dict[int, Reading]:
    return {partition: read(voter, partition, targets, table, network)}


def _collect(*parts: dict[int, Reading]) -> dict[int, Reading]:
    numbers = sorted({number for part in parts for number in part})
    return {number: merge(*(part[number] for part in parts if number in part)) for number in numbers}


def _conclude(
    question: Question,
    voters: Sequence[str],
    periods: Sequence[tuple[str, str, int]],
    alpha: float,
    heuristic: str,
    survey: Survey,
    table: Table,
    prior: Prior,
    network: Network,
    *rest: dict[int, Reading] | Pooled,
) -> Conclusion:
    readings = {
        voter: reading for voter, reading in zip(voters, rest, strict=False) if isinstance(reading, dict)
    }
    treatment = rest[-1].treatment if isinstance(rest[-1], Pooled) else survey.treatment
    recipe, testable = survey.recipe, table.testable()
    consensus = decide(Panel(network, readings, prior, testable, recipe.standards.memory, alpha, heuristic))
    return Conclusion(
        consensus.findings.among(recipe.used, len(question.names)),
        account_of(question.names, survey, treatment, table, network, next(iter(readings.values()))),
        diagnostics_of(
            [question.names[v] for v in recipe.used], periods, consensus, table, recipe.standards.memory
        ),
    )
