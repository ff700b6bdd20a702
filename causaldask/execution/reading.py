"""Tasks that read a series. Each stored chunk is read once, however the series is then cut."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cache, partial

import numpy as np

from causaldask.execution.graph import Graph, Node
from causaldask.io import Series, Span


class Reader:
    def __init__(self, graph: Graph, series: Series, after: Node | None = None) -> None:
        """No read starts until `after` is done."""
        self.graph, self.series, self._gate = graph, series, [after] if after else []
        # Tasks get the series from here, so that it is sent once. Their settings say what they take from it.
        self.series_node = graph.constant(series, key="series")
        self._bounds = cache(series.read_bounds)
        self._chunks: dict[Span, Node] = {}

    def rows(self, span: Span) -> Node:
        """The raw values of `span`, as an array of its own."""
        bounds = self._bounds(span.member)
        first, last = bisect_right(bounds, span.start) - 1, bisect_left(bounds, span.stop)
        chunks = [Span(span.member, bounds[i], bounds[i + 1]) for i in range(first, last)]
        cuts = [slice(max(span.start - chunk.start, 0), span.stop - chunk.start) for chunk in chunks]
        stamp = self.series.stamp(span) if self.graph.store else None
        return self.graph.source(
            "cut", partial(_cut, cuts), *map(self._chunk, chunks), stamp=stamp and f"{stamp}{tuple(span)}"
        )

    def _chunk(self, span: Span) -> Node:
        if span not in self._chunks:
            self._chunks[span] = self.graph.task("read", partial(_read, span), self.series_node, *self._gate)
        return self._chunks[span]


def _read(span: Span, series: Series, *_: object) -> np.ndarray:
    return series.read(span)


def _cut(cuts: list[slice], *chunks: np.ndarray) -> np.ndarray:
    return np.concatenate([chunk[cut] for chunk, cut in zip(chunks, cuts, strict=True)])
