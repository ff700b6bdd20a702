"""The same measure on 55 to 120 variables, most of them under hidden drivers.

Of these families, only `slow_ocean` was used in tuning.
"""

from benchmarks.accuracy import SEEDS, rows
from benchmarks.harness import Figure
from benchmarks.systems import crowded

TIMED = False


def measure(quick: bool = False) -> list[Figure]:
    if quick:
        return rows("quick", {"passing_fronts": crowded.passing_fronts}, 1)
    return rows("crowded", crowded.FAMILIES, SEEDS, "0.5x", "10%")
