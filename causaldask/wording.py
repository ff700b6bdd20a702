"""Phrases for the account and for messages."""

from __future__ import annotations

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(things: Iterable[object], most: int = 8) -> str:
    words = [str(thing) for thing in things]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")
