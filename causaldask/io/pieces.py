"""Parts of a read that can be tasks of their own: a lazy input's blocks, and sums over a tile of cells.

A read lists its pieces beforehand. Where a task graph has computed them, it supplies their values, and a read
that is on its own works them out itself.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

_supplied: ContextVar[Mapping[Hashable, Any]] = ContextVar("supplied")


class Block(NamedTuple):
    """One block of a Dask array."""

    key: tuple[Any, ...]
    array: Any


class Reduction(NamedTuple):
    """Work that makes much data small."""

    key: Hashable
    work: Callable[[], Any]
    blocks: Callable[[], Iterator[Block]]


Piece = Block | Reduction


@contextmanager
def supplying(values: Mapping[Hashable, Any]) -> Iterator[None]:
    """Give reads in this thread the values of pieces, by key."""
    token = _supplied.set(values)
    try:
        yield
    finally:
        _supplied.reset(token)


def supplied(key: Hashable) -> Any:
    """None if no task has computed it."""
    return _supplied.get({}).get(key)
