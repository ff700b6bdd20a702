"""Which steps of preprocessing a study wants."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.options.preprocessing import PreprocessOptions


@dataclass(frozen=True)
class Steps:
    """Flags always become gaps. The other steps, in the order in which they are taken:

    logarithms: put skewed variables on a logarithmic scale.
    anomalies: remove cycles and trends.
    extrapolate: for forecasts, keep one fit for all rows, with a line only where the trend is steady.
    where: the checked option of that name, or "".
    running_means: undo the smoothing of a series that was published as a running mean.
    variance_cycles: even out a cycle in the variance that several variables share, for methods whose tests
        assume a steady variance. It bends true links, so a method with robust errors does better without.
    spikes: turn isolated spikes and holidays into gaps.
    standardise: give each variable a mean of 0 and a spread of 1.
    """

    logarithms: bool = True
    anomalies: bool = True
    extrapolate: bool = False
    where: str = ""
    running_means: bool = False
    variance_cycles: bool = False
    spikes: bool = True
    standardise: bool = True

    @classmethod
    def of(cls, options: PreprocessOptions, **switches: bool) -> Steps:
        return cls(anomalies=options.anomalies is not False, where=options.where or "", **switches)
