"""How the default method cuts a series into the batches that its tasks clean, and which it surveys."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from causaldask.execution import layout
from causaldask.execution.layout import Spans
from causaldask.io import Span

SURVEYED = 4  # batches that the sample of a long series comes from


class Batch(NamedTuple):
    """Stretches that one task cleans. `atoms` are their pieces that lie in one partition each."""

    spans: tuple[Span, ...]
    atoms: tuple[Span, ...]


def stretch_rows(variables: int) -> int:
    return max(layout.power_of_two(2**19 / variables), 8192)


def sample_rows(variables: int, max_lag: int | None) -> int:
    return int(np.clip(2**24 // (variables * ((max_lag or 3) + 2)), 8192, 65_536))


def cut(
    parts: Sequence[Spans], lengths: Sequence[int], variables: int
) -> tuple[list[Batch], list[list[int]]]:
    """Batches of stretches, and the partition of each of their atoms: negative if it is in none."""
    limit = stretch_rows(variables)
    pieces = sorted((span, number) for number, part in enumerate(parts) for span in part)
    starts = [span[:2] for span, _ in pieces]
    batches: list[Batch] = []
    numbers: list[list[int]] = []
    for span in layout.blocks(lengths, limit):
        first, last = bisect_right(starts, span[:2]) - 1, bisect_right(starts, (span.member, span.stop - 1))
        inside = [
            (p, n) for p, n in pieces[max(first, 0) : last] if p.member == span.member and p.stop > span.start
        ]
        if not inside:
            continue
        edges = sorted({span.start, span.stop, *(max(piece.start, span.start) for piece, _ in inside)})
        atoms = tuple(Span(span.member, *ends) for ends in pairwise(edges))
        if not batches or layout.length((*batches[-1].spans, span)) > limit:
            batches.append(Batch((), ()))
            numbers.append([])
        batches[-1] = Batch((*batches[-1].spans, span), batches[-1].atoms + atoms)
        numbers[-1] += [-1] * (len(atoms) - len(inside)) + [number for _, number in inside]
    return batches, numbers


def surveyed(batches: Sequence[Batch], variables: int) -> list[int]:
    """The batches whose place in time is roundest, so that the choice seldom changes as rows are appended."""

    def roundness(index: int) -> tuple[int, int]:
        place = batches[index].spans[0].start // stretch_rows(variables) or index
        return -(place & -place or 2**62), index

    return sorted(sorted(range(max(len(batches) - 1, min(len(batches), SURVEYED))), key=roundness)[:SURVEYED])
