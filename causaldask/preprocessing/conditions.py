"""Evaluate the condition of `where` on values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from causaldask.errors import InputError
from causaldask.options.base import suggest
from causaldask.options.conditions import COMPARISONS, Expression, parse
from causaldask.preprocessing.times import is_condition

_COMPARE: dict[str, Callable[..., np.ndarray]] = dict(
    zip(
        COMPARISONS,
        (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
        strict=True,
    )
)


@dataclass(frozen=True)
class Condition:
    """A condition on values. `raw` and `anomaly` give a variable's column by its number."""

    text: str
    names: tuple[str, ...]
    raw: Callable[[int], np.ndarray]
    anomaly: Callable[[int], np.ndarray]

    def holds(self, on_anomalies: np.ndarray) -> np.ndarray:
        """By row; false where a missing value leaves it open. `on_anomalies` is by comparison."""
        return self._truth(parse(self.text), dict(zip(self.comparisons(), on_anomalies, strict=True))) == 1

    def comparisons(self) -> list[Expression]:
        return [part for part in _walk(parse(self.text)) if part.operation in _COMPARE]

    def choose_readings(self) -> np.ndarray:
        """For each comparison: whether its bare names mean anomalies.

        They do if it is always true or always false of the values as recorded, and not so of the anomalies.
        """

        def divides(comparison: Expression, anomalies: bool) -> bool:
            truth = self._truth(comparison, {comparison: anomalies})
            return bool((truth == 1).any() and (truth == 0).any())

        return np.array([not divides(c, False) and divides(c, True) for c in self.comparisons()], bool)

    def describe(self, on_anomalies: np.ndarray) -> str:
        """The range of each variable that is named, and how it was read."""
        words = []
        for comparison, anomalies in zip(self.comparisons(), on_anomalies, strict=True):
            operations = {part.operation for part in _walk(comparison)}
            for name in (part for part in _walk(comparison) if part.operation == "name"):
                departure = "anomaly" in operations or (anomalies and "raw" not in operations)
                values = self._number(name, departure)
                ends = f"{np.fmin.reduce(values):.4g} to {np.fmax.reduce(values):.4g}"
                words.append(f"{name.text} {'as its anomaly' if departure else 'as recorded'}, {ends}")
        return "; ".join(dict.fromkeys(words))

    def _truth(self, tree: Expression, readings: dict[Expression, bool]) -> np.ndarray:
        """1 for true, 0 for false and a half for unknown, so that `and` is the least and `or` the most."""
        if tree.operation in _COMPARE:
            left, right = (self._number(part, readings[tree]) for part in tree.parts)
            # A value that was stored in single precision equals the number that it prints as.
            close = np.isclose(left, right, rtol=1e-7, atol=0)
            truth = _COMPARE[tree.operation](np.where(close, right, left), right)
            return np.where(np.isnan(left + right), 0.5, truth)
        parts = np.array([self._truth(part, readings) for part in tree.parts])
        return (
            1 - parts[0]
            if tree.operation == "not"
            else parts.min(0)
            if tree.operation == "and"
            else parts.max(0)
        )

    def _number(self, tree: Expression, anomalies: bool) -> np.ndarray:
        if tree.operation == "number":
            return np.full(len(self.raw(0)), float(tree.text))
        if tree.operation == "name":
            return (self.anomaly if anomalies else self.raw)(column_of(tree.text, self.names))
        if tree.operation == "abs":
            return np.abs(self._number(tree.parts[0], anomalies))
        return self._number(tree.parts[0], tree.operation == "anomaly")


def check_names(where: str | None, names: tuple[str, ...]) -> None:
    """Refuse a condition on a variable that is not there, before any value is read."""
    for part in _walk(parse(str(where))) if is_condition(where) else ():
        if part.operation == "name":
            column_of(part.text, names)


def column_of(name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise InputError(f"where names {name!r}, which is not among the variables{suggest(name, names)}")
    return names.index(name)


def _walk(tree: Expression) -> Iterator[Expression]:
    yield tree
    for part in tree.parts:
        yield from _walk(part)
