"""Tasks that read a series. Each stored chunk is read once, however the series is then cut."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from causaldask.execution.graph import Graph, Node
from causaldask.io import Series, Span
from causaldask.io.pieces import Block, Piece, Reduction, supplying

Work = Callable[[Series], np.ndarray]


class Reader:
    """A lazy input's own tasks join the graph, and a field is summed over its regions a tile to a task."""

    def __init__(self, graph: Graph, series: Series, after: Node | None = None) -> None:
        """No read starts until `after` is done."""
        self.graph, self.series, self._after = graph, series, after
        # Tasks get the series from here, so that it is sent once. Their settings say what they take from it.
        self.series_node = graph.constant(series.detached(), key="series")
        self._bounds = cache(series.read_bounds)
        self._nodes: dict[Hashable, Node] = {}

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
        if span not in self._nodes:
            self._nodes[span] = self._task(partial(_read, span), span, self.series.pieces(span))
        return self._nodes[span]

    def _task(self, work: Work, span: Span, pieces: Iterable[Piece]) -> Node:
        needed = {piece.key: piece for piece in pieces}
        new = [piece for key, piece in needed.items() if key not in self._nodes]
        for _, same in groupby((piece for piece in new if isinstance(piece, Block)), lambda b: b.key[0]):
            keys, arrays = zip(*same, strict=True)
            self._nodes |= zip(keys, self.graph.adopt(arrays[0], keys, self._after), strict=True)
        for key, _, blocks in (piece for piece in new if isinstance(piece, Reduction)):
            self._nodes[key] = self._task(partial(_reduce, span, key), span, blocks())
        inputs = [self.series_node, *(self._nodes[key] for key in needed), *filter(None, [self._after])]
        return self.graph.task("read", partial(_with_pieces, work, list(needed)), *inputs)


def _with_pieces(work: Work, keys: list[Hashable], series: Series, *values: Any) -> np.ndarray:
    with supplying(dict(zip(keys, values, strict=False))):
        return work(series)


def _read(span: Span, series: Series) -> np.ndarray:
    return series.read(span)


def _reduce(span: Span, key: Hashable, series: Series) -> np.ndarray:
    return next(p for p in series.pieces(span) if isinstance(p, Reduction) and p.key == key).work()


def _cut(cuts: list[slice], *chunks: np.ndarray) -> np.ndarray:
    return np.concatenate([chunk[cut] for chunk, cut in zip(chunks, cuts, strict=True)])
