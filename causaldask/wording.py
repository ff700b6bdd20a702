"""Phrases for the account and for messages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_remarks: ContextVar[set[str]] = ContextVar("remarks")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object], most: int = 8) -> str:
    words = [str(thing) for thing in things]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def remark(line: str) -> None:
    """Add a line that only a task can know to the account. However many tasks make it, it stands once."""
    _remarks.get(set()).add(line)


@contextmanager
def collecting_remarks() -> Iterator[set[str]]:
    """The remarks that are made inside, in this thread."""
    token = _remarks.set(lines := set[str]())
    try:
        yield lines
    finally:
        _remarks.reset(token)
