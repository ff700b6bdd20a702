"""Tasks that copy series and fields into a store. Each writes whole chunks, so no two write to one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from causaldask.conversion.writing import ConvertedStore
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.io.field import Field
from causaldask.io.series import Series, Span
from causaldask.io.source import file_identity
from causaldask.preprocessing.cleaning import Cleaning, merge, without_flags

CHUNK_VALUES = 1 << 18
BLOCK_VALUES = 1 << 22  # that one task holds

Put = Callable[[tuple[slice, ...], np.ndarray], None]


class _Block(NamedTuple):
    """Members and rows of the store, and the row in it at which each member's values begin."""

    members: slice | None
    rows: slice
    offsets: list[int]


def copy_series(graph: Graph, store: ConvertedStore, series: Series) -> Node:
    """The node of what cleaning did."""
    width = len(series.names)
    rows = min(CHUNK_VALUES, max(BLOCK_VALUES // 2 // width, 4096), store.rows)
    members = max(min(CHUNK_VALUES, BLOCK_VALUES // width) // store.rows, 1)
    described = zip(series.names, series.attrs, strict=True)
    arrays = [store.add_variable(name, {}, (members, rows), attrs) for name, attrs in described]
    block_rows = rows * max(BLOCK_VALUES // (rows * width), 1)
    written = _copy(graph, store, series, members, block_rows, partial(_put_columns, arrays))
    return graph.reduce("cleaning", merge, list(written))[0]


def copy_field(graph: Graph, store: ConvertedStore, field: Field) -> Node:
    """A field whose chunks are long in time is copied in strips of them, so that each is read once."""
    grid, line = field.grid, math.prod(field.grid.shape[1:])
    store.add_grid(grid)
    strip = field.chunk_lines * max(2 * BLOCK_VALUES // (field.chunk_steps * field.chunk_lines * line), 1)
    strip = min(strip, grid.shape[0])
    rows = min(max(BLOCK_VALUES // (strip * line), 1), store.rows)
    lines = max(CHUNK_VALUES // (rows * line), 1)
    lines = lines if strip == grid.shape[0] else max(n for n in range(1, lines + 1) if strip % n == 0)
    attrs = {**field.attrs, "coordinates": " ".join(grid.names)}
    sizes = dict(zip(grid.dims, grid.shape, strict=True))
    array = store.add_variable(field.name, sizes, (1, rows, lines, *grid.shape[1:]), attrs)
    written = []
    for first in range(0, grid.shape[0], strip):
        cells = field.series(slice(first * line, (first + strip) * line))
        put = partial(_put_lines, array, slice(first, first + strip), grid.shape[1:])
        written += [
            graph.task("cleaning", Cleaning.summed, node) for node in _copy(graph, store, cells, 1, rows, put)
        ]
    return graph.reduce("cleaning", merge, written)[0]


def _copy(
    graph: Graph, store: ConvertedStore, series: Series, members: int, rows: int, put: Put
) -> Iterator[Node]:
    reader = Reader(graph, series)
    write = graph.constant(partial(_write, store.path, put))
    nothing = graph.constant(np.empty((0, len(series.names))))
    for first, start in product(range(0, store.members, members), range(0, store.rows, rows)):
        group, stop = range(first, min(first + members, store.members)), min(start + rows, store.rows)
        offsets, nodes = [], []
        for member in group:
            offset = series.members[member].first - store.first
            ends = np.clip([start - offset, stop - offset], 0, series.lengths[member]).tolist()
            offsets.append(min(max(offset - start, 0), stop - start))
            nodes.append(reader.rows(Span(member, *ends)) if ends[0] < ends[1] else nothing)
        block = _Block(
            slice(group.start, group.stop) if store.members > 1 else None, slice(start, stop), offsets
        )
        yield graph.task("write", partial(_call, block), write, reader.series_node, *nodes)


def _call(block: _Block, write: Callable[..., Cleaning], *inputs: Any) -> Cleaning:
    return write(block, *inputs)


def _write(path: Path, put: Put, block: _Block, series: Series, *raws: np.ndarray) -> Cleaning:
    file_identity(path / "zarr.json")  # a worker that cannot see the store would start one of its own
    rows, padded, cleanings = block.rows.stop - block.rows.start, [], []
    for raw, before in zip(raws, block.offsets, strict=True):
        values, cleaning = without_flags(series, raw)
        padding = (before, rows - before - len(values)), (0, 0)
        padded.append(np.pad(values, padding, constant_values=np.nan) if len(values) < rows else values)
        cleanings.append(cleaning)
    if block.members:
        put((block.members, block.rows), np.stack(padded))
    else:
        put((block.rows,), padded[0])
    return merge(*cleanings)


def _put_columns(arrays: list[Any], index: tuple[slice, ...], values: np.ndarray) -> None:
    for column, array in enumerate(arrays):
        array[index] = np.ascontiguousarray(values[..., column])


def _put_lines(
    array: Any, lines: slice, line: tuple[int, ...], index: tuple[slice, ...], values: np.ndarray
) -> None:
    array[(*index, lines)] = values.reshape(*values.shape[:-1], -1, *line)
