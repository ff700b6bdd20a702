"""How far a graph is from a known one."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from causaldask.output.text import printable
from causaldask.wording import listed

Pair = tuple[str, str]
MOST_LISTED = 50


class Accuracy(NamedTuple):
    """`shd` is the structural Hamming distance: a missing, extra or reversed edge costs one.

    So does an edge of the opposite sign, which is both missing and extra.
    """

    shd: int
    precision: float
    recall: float
    f1: float
    missing: list[Pair]
    extra: list[Pair]

    @property
    def opposite(self) -> list[Pair]:
        """The edges that were found with the wrong sign."""
        return sorted({*self.missing} & {*self.extra})

    def __str__(self) -> str:
        lines = [
            f"SHD {self.shd}, precision {self.precision:.2f}, recall {self.recall:.2f}, F1 {self.f1:.2f}"
        ]
        opposite = set(self.opposite)
        faults = {"missing": {*self.missing} - opposite, "extra": {*self.extra} - opposite}
        for fault, pairs in (faults | {"opposite sign": opposite}).items():
            if pairs:
                lines.append(printable(f"  {fault}: {listed(map(' -> '.join, sorted(pairs)), MOST_LISTED)}"))
        return "\n".join(lines)


def accuracy(found: Collection[Pair], truth: Collection[Pair], opposite: Collection[Pair] = ()) -> Accuracy:
    """`opposite` are the pairs in both that differ in sign."""
    extra, missing = {*found} - {*truth}, {*truth} - {*found}
    reversed_edges = sum((effect, cause) in missing for cause, effect in extra)
    right = len(found) - len(extra) - len(opposite)
    return Accuracy(
        shd=len(extra) + len(missing) - reversed_edges + len(opposite),
        precision=right / len(found) if found else 1.0,
        recall=right / len(truth) if truth else 1.0,
        f1=2 * right / (len(found) + len(truth)) if found or truth else 1.0,
        missing=sorted({*missing, *opposite}),
        extra=sorted({*extra, *opposite}),
    )
