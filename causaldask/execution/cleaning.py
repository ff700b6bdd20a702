"""Tasks that fit a preprocessor on a bounded sample of a series, and clean it batch by batch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from causaldask.execution import layout
from causaldask.execution.graph import Keep, Node
from causaldask.execution.layout import Spans
from causaldask.execution.reading import Reader
from causaldask.io.series import Series, Span
from causaldask.preprocessing.conditions import check_names
from causaldask.preprocessing.preprocessor import Clean, Preprocessor, Steps

_SAMPLED_BATCHES = 4


def batch_rows(variables: int) -> int:
    """About 4 MB of values, but enough rows to fit cycles and a trend."""
    return max(layout.power_of_two(2**19 / variables), 8192)


def batches(series: Series) -> list[Spans]:
    """The spans that one task cleans: part of a long member, or several short ones.

    Appended rows move no cut but the last.
    """
    limit, groups, rows = batch_rows(len(series.names)), list[list[Span]](), 0
    for span in layout.blocks(series.lengths, limit):
        if not groups or rows + span.stop - span.start > limit:
            groups.append([])
            rows = 0
        groups[-1].append(span)
        rows += span.stop - span.start
    return [tuple(group) for group in groups]


def sample_spans(series: Series) -> Spans:
    """All of a short series. Of a long one, a few batches from all over it.

    Their numbers are those with the most trailing binary zeros, so appended rows seldom change the choice.
    """
    groups = batches(series)
    finished = range(len(groups) if len(groups) <= _SAMPLED_BATCHES else len(groups) - 1)
    chosen = sorted(finished, key=lambda number: -(number & -number or 2**62))[:_SAMPLED_BATCHES]
    return tuple(span for number in sorted(chosen) for span in groups[number])


def fit_preprocessor(
    reader: Reader, steps: Steps, spans: Sequence[Span] | None = None, raw: Node | None = None
) -> Node:
    """The node of a Preprocessor, fitted on `spans` or on `sample_spans`. `raw` has their rows."""
    series, spans = reader.series, tuple(spans or sample_spans(reader.series))
    check_names(steps.where, series.names)
    is_whole = layout.length(spans) == sum(series.lengths)
    return reader.graph.task(
        "preprocess",
        partial(_fit, spans, steps),
        reader.series_node,
        raw or reader.rows(*spans),
        settings=(_identity(reader, spans), steps, is_whole, len(series.lengths), series.names),
        keep=Keep(Preprocessor, "preprocessor"),
    )


def clean_spans(reader: Reader, fitted: Node, spans: Sequence[Span], gap: int) -> Node:
    """The node of a Clean: the spans end to end, `gap` empty rows apart."""
    return reader.graph.task(
        "clean",
        partial(_clean, tuple(spans), gap),
        reader.series_node,
        fitted,
        reader.rows(*spans),
        settings=(_identity(reader, spans), gap),
    )


def _identity(reader: Reader, spans: Sequence[Span]) -> object:
    """All that shapes the clean values, beyond the raw ones."""
    series = reader.series
    return reader.graph.store and (
        spans,
        [series.clock(span) for span in spans],
        series.season,
        series.missing,
    )


def _fit(spans: Spans, steps: Steps, series: Series, raw: np.ndarray) -> Preprocessor:
    return Preprocessor.fit(series, spans, [raw], steps)


def _clean(spans: Spans, gap: int, series: Series, fitted: Preprocessor, raw: np.ndarray) -> Clean:
    return fitted.apply_all(series, spans, [raw], gap)
