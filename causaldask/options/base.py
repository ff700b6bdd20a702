"""How an option is declared and checked.

A check takes what a user gave, as a Python value or as command-line text, and returns the value to use.
It raises ValueError with the words that complete "NAME must be ...".
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from decimal import Decimal, InvalidOperation
from typing import Any, Self

from causaldask.errors import InputError

Check = Callable[[Any], Any]


def option(default: Any, check: Check, text: str, metavar: str | None = None, repeat: bool = False) -> Any:
    """A field of an Options class. With `repeat`, the flag may come many times and `check` gets a list."""
    return field(
        default=default, metadata={"check": check, "help": text, "metavar": metavar, "repeat": repeat}
    )


def checked(name: str, check: Check, given: Any) -> Any:
    try:
        return check(given)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} must be {error}, not {given!r}") from None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked settings. None stands for an option's default."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            given = getattr(self, spec.name)
            is_default = given is None or (
                spec.default == () and isinstance(given, list | tuple) and not given
            )
            try:
                value = spec.default if is_default else checked(spec.name, spec.metadata["check"], given)
            except TypeError:
                raise InputError(f"{spec.name} cannot be {given!r}: {spec.metadata['help']}") from None
            object.__setattr__(self, spec.name, value)

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        known = [spec.name for spec in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"there is no option {name!r}{suggest(name, known)}")
        return cls(**keywords)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    choices = {choice.lower(): choice for choice in known}
    if close := get_close_matches(name.lower(), choices, 1):
        return f"; did you mean {choices[close[0]]!r}?"
    shown = list(choices.values())
    return f"; choose from {', '.join(shown[:30])}{', ...' if len(shown) > 30 else ''}"


def integer(minimum: int) -> Check:
    def check(value: Any) -> int:
        try:
            # A Decimal reads "1e6", and keeps every digit of a long seed.
            number = Decimal(str(value))
        except InvalidOperation:
            number = Decimal("nan")
        if not number.is_finite() or number != number.to_integral_value() or number < minimum:
            raise ValueError(f"a whole number of at least {minimum}")
        if number >= 2**64:
            raise ValueError("below 2**64")
        return int(number)

    return check


def fraction(value: Any) -> float:
    try:
        if 0 < float(value) < 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError("a number above 0 and below 1")


def fraction_or_zero(value: Any) -> float:
    try:
        return 0.0 if value in (0, "0", "0.0") else fraction(value)
    except ValueError:
        raise ValueError("a share from 0 to below 1, such as 0.25") from None


def choice(*words: str) -> Check:
    def check(value: Any) -> str:
        if str(value).lower() not in words:
            raise ValueError(f"one of {', '.join(words)}")
        return str(value).lower()

    return check


def switch(value: Any) -> bool:
    """On the command line, --name and --no-name."""
    if value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def items(value: Any) -> tuple[Any, ...]:
    """A list, or text with commas between its items."""
    if isinstance(value, str):
        value = [word.strip() for word in value.split(",") if word.strip()]
    listed = tuple(value) if isinstance(value, Iterable) else (value,)
    if not listed:
        raise ValueError("a list with at least one item")
    return listed


def names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(item) for item in items(value)))


def path(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise ValueError("a path")
    return os.fspath(value)
