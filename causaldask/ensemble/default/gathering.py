"""The tasks that read the data, and leave the statistics that stand in for it.

A survey fixes the preprocessing and proposes terms. If its sample is not the whole series, a task per batch
then takes the terms' cross-products by partition. A learner of the public protocol gets a task per piece.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from causaldask.ensemble.ballot import identity
from causaldask.ensemble.default import batches
from causaldask.ensemble.default.batches import Batch
from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.multiplying import moments_of, sample_of
from causaldask.ensemble.default.sharing import AsTasks, on_group, target_groups
from causaldask.ensemble.default.statistics import Account, Cuts, Statistics
from causaldask.ensemble.default.survey import (
    Measurement,
    Proposal,
    Scope,
    Survey,
    clean_stretch,
    screen_variables,
    take_survey,
)
from causaldask.ensemble.default.testimony import Testimony, testify
from causaldask.ensemble.question import Question
from causaldask.execution import layout
from causaldask.execution.cleaning import fit_preprocessor
from causaldask.execution.graph import Graph, Keep, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.io.series import Series
from causaldask.learners.base import Learner
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.proposals import propose
from causaldask.learners.pooled.sample import Sample
from causaldask.learners.pooled.screens import look_at_pairs
from causaldask.learners.pooled.stretch import Stretch
from causaldask.preprocessing.cleaning import Cleaning, merge
from causaldask.preprocessing.preprocessor import Preprocessor

# Clean rows, which of their pieces, and its partition; None for all.
Piece = tuple[Node, int | None, int | None]


def gather(
    reader: Reader,
    parts: Sequence[Spans],
    question: Question,
    max_lag: int | None,
    outside: Mapping[str, Learner],
    apart: bool,
) -> tuple[Statistics, Cuts]:
    """With `apart`, the `outside` learners take each partition of a short series alone."""
    graph, series, size = reader.graph, reader.series, len(question.names)
    cut, numbers = batches.cut(parts, series.lengths, size)
    is_long = sum(sum(batch.pieces) for batch in cut) > batches.sample_rows(size)
    chosen = batches.surveyed(cut, size) if is_long else range(len(cut))
    sources, cuts = (
        [cut[index] for index in chosen],
        Cuts([n for index in chosen for n in numbers[index]], numbers * is_long),
    )
    duration = max(member.stop for member in series.members) - min(member.first for member in series.members)
    scope = (
        Scope(batches.surveyed_rows(size), max_lag, layout.power_of_two(duration))
        if is_long
        else Scope(None, max_lag, duration)
    )

    asked, spans = graph.constant(question, question.key), [span for batch in sources for span in batch.spans]
    raw = reader.rows(*spans)
    fitted = fit_preprocessor(reader, question.steps, spans, raw)
    screening = graph.task(
        "screen", partial(screen_variables, spans), reader.series_node, asked, raw, settings=spans
    )
    survey = graph.task(
        "survey",
        partial(take_survey, sources, scope),
        *(reader.series_node, asked, fitted, screening, raw),
        settings=graph.store and ([_timing(series, batch) for batch in sources], scope),
        keep=Keep(Survey, "survey"),
    )
    sample = sample_of(graph, survey, cuts.surveyed, size)
    proposals = _proposals(
        graph, sample, graph.task("screen", _assumptions, survey, asked, settings=()), size
    )
    design = graph.task("design", partial(Measurement.of, is_long), survey, *proposals, settings=is_long)
    if len(cut) > batches.SURVEYED:  # fewer are as quickly read again, should a job be lost
        graph.stage([fitted, design])

    # Further reads wait for the design, or they would fill the memory while it is being made.
    later = reader if len(sources) == len(cut) else Reader(graph, series, after=design)
    moments, pieces = {}, list[Piece]()
    for index, batch in enumerate(cut if is_long else ()):
        inputs = later.series_node, fitted, design, later.rows(*batch.spans)
        cleaned = graph.task(
            "clean", partial(_clean, batch), *inputs, settings=graph.store and _timing(series, batch)
        )
        moments[index] = moments_of(graph, design, cleaned, sum(batch.pieces), size, f"moments/{index}")
        pieces += [(cleaned, piece, number) for piece, number in enumerate(numbers[index]) if number >= 0]
    if not is_long:
        whole = graph.task("clean", _surveyed, survey, settings=())
        pieces = (
            [(whole, piece, n) for piece, n in enumerate(cuts.surveyed) if n >= 0]
            if apart
            else [(whole, None, None)]
        )
    testimonies = {
        name: _hear(graph, name, learner, pieces, question, asked, design)
        for name, learner in outside.items()
    }

    cleanings = [graph.task("account", _cleaning, node, settings=()) for node in moments.values() or [survey]]
    account = graph.task(
        "account",
        _account,
        reader.series_node,
        fitted,
        *cleanings,
        settings=(),
        keep=Keep(Account, "account"),
    )
    # A kept task hides the entries behind it, and the run must list the preprocessor too.
    account = graph.task("account", lambda lines, _: lines, account, fitted)
    cuts = replace(cuts, heard=[number for *_, number in pieces] if outside else [])
    return Statistics(survey, sample, design, account, moments, testimonies), cuts


def _proposals(graph: Graph, sample: Node, assumptions: Node, variables: int) -> list[Node]:
    groups = target_groups(variables)
    inputs = sample, *look_at_pairs(AsTasks(graph, sample, groups, keyed=True)), assumptions
    return [
        graph.task(
            "propose",
            partial(on_group, _propose, group),
            *inputs,
            settings=group,
            keep=Keep(Proposal, f"terms/{index}"),
        )
        for index, group in enumerate(groups)
    ]


def _hear(
    graph: Graph,
    name: str,
    learner: Learner,
    pieces: Sequence[Piece],
    question: Question,
    asked: Node,
    design: Node,
) -> list[Node]:
    return [
        graph.task(
            f"learn-{name}",
            partial(
                _testify,
                learner,
                f"learner {name}" + (f" on partition {number + 1}" if number is not None else ""),
                piece,
            ),
            *(asked, design, cleaned),
            settings=graph.store and (identity(learner), piece, question.seed, question.assumptions.alpha),
            keep=Keep(Testimony, f"testimony/{name}/{index}"),
        )
        for index, (cleaned, piece, number) in enumerate(pieces)
    ]


def _timing(series: Series, batch: Batch) -> object:
    return batch, [series.clock(span) for span in batch.spans]


def _assumptions(survey: Survey, question: Question) -> LinkAssumptions:
    return question.assumptions.among(survey.used)


def _propose(sample: Sample, targets: range, *inputs: Any) -> Proposal:
    return Proposal.of(propose(sample, targets, *inputs))


def _clean(
    batch: Batch, series: Series, fitted: Preprocessor, design: Measurement, raw: np.ndarray
) -> tuple[Stretch, Cleaning]:
    return clean_stretch(batch, design.used, design.terms.depth, series, fitted, raw)


def _surveyed(survey: Survey) -> tuple[Stretch, Cleaning]:
    return survey.stretch, survey.cleaning


def _testify(
    learner: Learner,
    job: str,
    piece: int | None,
    question: Question,
    design: Measurement,
    cleaned: tuple[Stretch, Cleaning],
) -> Testimony:
    return testify(learner, job, piece, design.used, design.terms.max_lag, question, cleaned[0])


def _cleaning(source: Survey | BatchMoments) -> Cleaning:
    return source.cleaning


def _account(series: Series, fitted: Preprocessor, *cleanings: Cleaning) -> Account:
    return Account("\n".join(fitted.account(series, merge(*cleanings))))
