"""How the default method cuts a series into the batches that its tasks clean, and which it surveys."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causaldask.execution import layout
from causaldask.execution.cleaning import batch_rows
from causaldask.execution.layout import Spans
from causaldask.io.series import Span

SURVEYED = 4  # batches that the sample of a long series comes from; fewer if it is very wide


class Batch(NamedTuple):
    """Spans that one task cleans. Their rows, end to end, fall into `pieces` of these lengths, each of
    which lies in one partition."""

    spans: tuple[Span, ...]
    pieces: tuple[int, ...]


def sample_rows(variables: int) -> int:
    """A series of up to this many rows is held whole."""
    return int(np.clip(2**22 // variables, 8192, 65_536))


def surveyed_rows(variables: int) -> int:
    """Of a longer series, whose other rows still count in every test."""
    return min(sample_rows(variables), max(2**22 // variables, 4096))


def cut(
    parts: Sequence[Spans], lengths: Sequence[int], variables: int
) -> tuple[list[Batch], list[list[int]]]:
    """Batches, and the partition of each of their pieces: negative if it is in none."""
    limit = batch_rows(variables)
    labelled = sorted((span, number) for number, part in enumerate(parts) for span in part)
    starts = [span[:2] for span, _ in labelled]
    batches: list[tuple[list[Span], list[int], list[int]]] = []
    rows = limit
    for span in layout.blocks(lengths, limit):
        first, last = bisect_right(starts, span[:2]) - 1, bisect_right(starts, (span.member, span.stop - 1))
        inside = [
            (p, n)
            for p, n in labelled[max(first, 0) : last]
            if p.member == span.member and p.stop > span.start
        ]
        if not inside:
            continue
        if rows + span.stop - span.start > limit:
            batches.append(([], [], []))
            rows = 0
        (spans, pieces, numbers), rows = batches[-1], rows + span.stop - span.start
        spans.append(span)
        edges = sorted({span.start, span.stop, *(max(part.start, span.start) for part, _ in inside)})
        own = [-1] * (len(edges) - 1 - len(inside)) + [number for _, number in inside]
        for (start, stop), number in zip(pairwise(edges), own, strict=True):
            if numbers[-1:] != [number]:
                pieces.append(0)
                numbers.append(number)
            pieces[-1] += stop - start
    return [Batch(tuple(spans), tuple(pieces)) for spans, pieces, _ in batches], [own[2] for own in batches]


def surveyed(batches: Sequence[Batch], variables: int) -> list[int]:
    """A few from all over the record.

    Those whose place has the most trailing binary zeros are taken, so appended rows seldom change the choice.
    """

    def rank(index: int) -> tuple[int, int]:
        place = batches[index].spans[0].start // batch_rows(variables) or index
        return -(place & -place or 2**62), index

    count = int(np.clip(2**23 // (batch_rows(variables) * variables), 1, SURVEYED))
    return sorted(sorted(range(max(len(batches) - 1, min(len(batches), SURVEYED))), key=rank)[:count])
