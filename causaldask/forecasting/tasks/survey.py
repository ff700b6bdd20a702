"""One pass over the training part: its gaps, the target's classes, and the climatology."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.execution import layout
from causaldask.execution.graph import Keep, Node
from causaldask.execution.reading import Reader
from causaldask.forecasting.tasks.inputs import MOST_CLASSES
from causaldask.io import Cleaning, Climatology, Series, Span
from causaldask.preprocessing.preparing import merge

_PIECE_VALUES = 2**21
_CLIMATOLOGY_VALUES = 2**24
_LONG_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Survey:
    """`values` are the target's different values, until there are too many for classes."""

    cleaning: Cleaning
    values: np.ndarray

    def __add__(self, other: Survey) -> Survey:
        return Survey(self.cleaning + other.cleaning, _distinct(np.append(self.values, other.values)))


def survey(reader: Reader, target: str) -> Node:
    series, graph = reader.series, reader.graph
    pieces = [
        graph.task(
            "survey",
            partial(_survey, span, series.names.index(target)),
            reader.series_node,
            reader.rows(span),
            settings=(series.names.index(target), series.missing),
            keep=Keep(Survey, f"survey/{number}"),
        )
        for number, span in enumerate(
            layout.blocks(series.lengths, max(_PIECE_VALUES // len(series.names), 1024))
        )
    ]
    return graph.reduce("survey", merge, pieces)[0]


def climatologies(reader: Reader) -> list[Node]:
    """Of the longest member: one of its latest rows and, if it is long, one that new rows leave alone."""
    series = reader.series
    member = int(np.argmax(series.lengths))
    rows, most = series.lengths[member], max(_CLIMATOLOGY_VALUES // len(series.names), 4096)
    spans = [Span(member, max(rows - most, 0), rows)]
    if rows > _LONG_ROWS:
        spans.append(Span(member, 0, min(layout.power_of_two(rows + 1) // 2, most)))
    return [
        reader.graph.task(
            "climatology",
            partial(_climatology, span),
            reader.series_node,
            reader.rows(span),
            settings=(series.clock(span), series.missing),
            keep=Keep(Climatology, f"climatology/{number}"),
        )
        for number, span in enumerate(spans)
    ]


def steadiest(fitted: Sequence[Climatology], columns: Sequence[int]) -> Climatology:
    """The one that new rows leave alone, so that stored models last, unless it would miss something."""
    latest, early = fitted[0].found[:, columns], fitted[-1].found[:, columns]
    return fitted[-1] if (latest == early).all() and not latest[-1].any() else fitted[0]


def _survey(span: Span, target: int, series: Series, raw: np.ndarray) -> Survey:
    values, cleaning = series.clean(raw, span, anomalies=False)
    return Survey(cleaning, _distinct(values[:, target]))


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values[~np.isnan(values)])[: MOST_CLASSES + 1]


def _climatology(span: Span, series: Series, raw: np.ndarray) -> Climatology:
    return series.climatology(raw, span)
