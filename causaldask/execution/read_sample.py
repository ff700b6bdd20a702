"""Predict how long a series takes to read, from a few of its reads."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from statistics import median

import numpy as np

from causaldask.execution.graph import ADOPTED, Graph, Node, kind_of
from causaldask.execution.reading import Reader
from causaldask.execution.running import compute_here
from causaldask.io import cache
from causaldask.io.series import Series, Span

READING = ("read", ADOPTED)  # the kinds of task
MOST_READS, ENOUGH_SECONDS = 16, 0.1


class ReadSample:
    """`seconds` are for `count` reading tasks, by the clock: a read may wait for a disk or a network."""

    def __init__(self, series: Series, count: int) -> None:
        self._series, self._chunks = series, dict[Span, np.ndarray]()
        self.bytes = 0  # of one read
        graph, times, before = Graph(), list[float](), cache.held_bytes()
        reader = Reader(graph, series)
        for chunk in islice(self._chunks_of(range(len(series.members))), MOST_READS):
            reader.rows(chunk)
        for name in islice((name for name in graph.tasks if kind_of(name) == "read"), MOST_READS):
            start = time.perf_counter()
            self.bytes = max(self.bytes, getattr(compute_here(graph, Node(name)).value, "nbytes", 0))
            times.append(time.perf_counter() - start)
            # The first read also loads a codec and opens a file.
            if sum(times[1:]) > ENOUGH_SECONDS or len(times) > count // 8:
                break
        self.seconds = median(times[1:] or times) * count
        # Reads that share chunks, as members do, go on to fill the cache.
        filled = min(8 * len(series.names) * sum(series.lengths), cache.USUAL_BYTES)
        self.to_be_cached = max(filled - cache.held_bytes(), 0) if cache.held_bytes() != before else 0

    @property
    def held(self) -> int:
        """The bytes of the values that were read for `within`."""
        return sum(chunk.nbytes for chunk in self._chunks.values())

    def within(self, spans: list[Span], seconds: float) -> list[np.ndarray] | None:
        """The values of spans that start at row 0, or None if reading them would take longer than that."""
        stops = {span.member: span.stop for span in spans}
        wanted = [chunk for chunk in self._chunks_of(stops) if chunk.start < stops[chunk.member]]
        new = [chunk for chunk in wanted if chunk not in self._chunks]
        if self.seconds * sum(stop - start for _, start, stop in new) / sum(self._series.lengths) > seconds:
            return None
        self._chunks |= {chunk: self._series.read(chunk) for chunk in new}
        pieces: dict[int, list[np.ndarray]] = {member: [] for member in stops}
        for chunk in wanted:
            pieces[chunk.member].append(self._chunks[chunk][: stops[chunk.member] - chunk.start])
        return [np.concatenate(own) for own in pieces.values()]

    def _chunks_of(self, members: Iterable[int]) -> Iterator[Span]:
        for member in members:
            yield from (Span(member, *ends) for ends in pairwise(self._series.read_bounds(member)))
