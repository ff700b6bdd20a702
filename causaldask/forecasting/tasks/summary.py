"""One pass over the training part: its gaps, and the target's classes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.execution import layout
from causaldask.execution.graph import Keep, Node
from causaldask.execution.reading import Reader
from causaldask.forecasting.tasks.inputs import MOST_CLASSES
from causaldask.io.series import Series
from causaldask.preprocessing.cleaning import Cleaning, merge, without_flags

_PIECE_VALUES = 2**21


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """`values` are the target's different values, until there are too many for classes."""

    cleaning: Cleaning
    values: np.ndarray

    def __add__(self, other: TrainingSummary) -> TrainingSummary:
        return TrainingSummary(
            self.cleaning + other.cleaning, _distinct(np.append(self.values, other.values))
        )


def summarise(reader: Reader, target: str) -> Node:
    series, graph = reader.series, reader.graph
    pieces = [
        graph.task(
            "summary",
            partial(_summary, series.names.index(target)),
            reader.series_node,
            reader.rows(span),
            settings=(series.names.index(target), series.missing),
            keep=Keep(TrainingSummary, f"summary/{number}"),
        )
        for number, span in enumerate(
            layout.blocks(series.lengths, max(_PIECE_VALUES // len(series.names), 1024))
        )
    ]
    return graph.reduce("summary", merge, pieces)[0]


def _summary(target: int, series: Series, raw: np.ndarray) -> TrainingSummary:
    values, cleaning = without_flags(series, raw)
    return TrainingSummary(cleaning, _distinct(values[:, target]))


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values[~np.isnan(values)])[: MOST_CLASSES + 1]
