"""Tasks that read a series. Each stored chunk is read once, however the series is then cut."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from causaldask.execution.graph import Graph, Node
from causaldask.io.pieces import Block, Piece, Reduction, supplying
from causaldask.io.series import Series, Span
from causaldask.io.source import stacked

Work = Callable[[Series], Any]


class Reader:
    """A lazy input's own tasks join the graph, and a field is summed over its regions a tile to a task."""

    def __init__(self, graph: Graph, series: Series, after: Node | None = None) -> None:
        """No read starts until `after` is done."""
        self.graph, self.series, self._after = graph, series, after
        # Tasks get the series from here, so that it is sent once. Their settings say what they take from it.
        self.series_node = graph.constant(series.detached(), key="series")
        self._bounds = cache(series.read_bounds)
        self._nodes: dict[Hashable, Node] = {}

    def rows(self, *spans: Span) -> Node:
        """The raw values of the spans, end to end, as an array of its own.

        Asked for together, short members are read by one task.
        """
        stamps = [self.series.stamp(span) for span in spans] if self.graph.store else [None]
        stamp = "".join(f"{own}{tuple(span)}" for own, span in zip(stamps, spans, strict=False))
        source = partial(self.graph.source, stamp=stamp if all(stamps) else None)
        if len(spans) > 1 and all(self._bounds(member) == [start, stop] for member, start, stop in spans):
            return source("read", *self._reading(spans))
        chunks = [(span, chunk) for span in spans for chunk in self._chunks(span)]
        cuts = [slice(max(span.start - chunk.start, 0), span.stop - chunk.start) for span, chunk in chunks]
        for _, chunk in chunks:
            if chunk not in self._nodes:
                self._nodes[chunk] = self.graph.task("read", *self._reading((chunk,)))
        return source("cut", partial(_cut, cuts), *(self._nodes[chunk] for _, chunk in chunks))

    def _chunks(self, span: Span) -> list[Span]:
        bounds = self._bounds(span.member)
        first, last = bisect_right(bounds, span.start) - 1, bisect_left(bounds, span.stop)
        return [Span(span.member, bounds[i], bounds[i + 1]) for i in range(first, last)]

    def _reading(self, chunks: tuple[Span, ...]) -> tuple[Any, ...]:
        pieces = ((piece, chunk) for chunk in chunks for piece in self.series.pieces(chunk))
        return self._call(partial(_read, chunks), pieces)

    def _call(self, work: Work, pieces: Iterable[tuple[Piece, Span]]) -> tuple[Any, ...]:
        """A task's function and inputs. Each piece that the work needs comes with a span that lists it."""
        needed = {piece.key: (piece, span) for piece, span in pieces}
        new = [listed for key, listed in needed.items() if key not in self._nodes]
        for _, same in groupby((piece for piece, _ in new if isinstance(piece, Block)), lambda b: b.key[0]):
            keys, arrays = zip(*same, strict=True)
            self._nodes |= zip(keys, self.graph.adopt(arrays[0], keys, self._after), strict=True)
        for piece, span in new:
            if isinstance(piece, Reduction):
                blocks = ((block, span) for block in piece.blocks())
                self._nodes[piece.key] = self.graph.task(
                    "read", *self._call(partial(_reduce, span, piece.key), blocks)
                )
        inputs = [self.series_node, *(self._nodes[key] for key in needed), *filter(None, [self._after])]
        return partial(_with_pieces, work, list(needed)), *inputs


def _with_pieces(work: Work, keys: list[Hashable], series: Series, *values: Any) -> Any:
    with supplying(dict(zip(keys, values, strict=False))):
        return work(series)


def _read(chunks: tuple[Span, ...], series: Series) -> np.ndarray:
    return stacked([series.read(chunk) for chunk in chunks])


def _reduce(span: Span, key: Hashable, series: Series) -> Any:
    return next(p for p in series.pieces(span) if isinstance(p, Reduction) and p.key == key).work()


def _cut(cuts: list[slice], *chunks: np.ndarray) -> np.ndarray:
    return np.concatenate([chunk[cut] for chunk, cut in zip(chunks, cuts, strict=True)])
