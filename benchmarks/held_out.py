"""The same measure, on families that were written after the tuning, without running the method on them.

They have a generator and sizes of their own. Their kinds of difficulty are those that the method was built
for.
"""

from benchmarks.accuracy import SEEDS, rows
from benchmarks.harness import Figure
from benchmarks.systems import held_out, realistic

TIMED = False


def measure(quick: bool = False) -> list[Figure]:
    if quick:  # a tuned family stands in, so that the tests never show a held-out score
        return rows("quick", {"brief": realistic.brief}, 1)
    return rows("held-out", held_out.FAMILIES, SEEDS, "0.5x", "10%")
