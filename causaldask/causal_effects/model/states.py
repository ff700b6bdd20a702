"""The observed states from which a push starts, and the way between clean units and the data's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causaldask.causal_effects.model.equations import CleanRows
from causaldask.preprocessing.logarithms import Logarithms


@dataclass(frozen=True)
class States:
    """A sample of the record, without gaps, and long enough to follow any of its steps to the horizon.

    clean, observed : by (variable, time), as the equations see it and in the data's units.
    scale : by variable, the size of a clean unit: in the data's units, or in those of its logarithm.
    spread : by variable, the standard deviation of its anomalies, in the data's units.
    """

    clean: np.ndarray
    observed: np.ndarray
    sample: CleanRows
    scale: np.ndarray
    spread: np.ndarray
    logarithms: Logarithms

    @classmethod
    def of(
        cls,
        sample: CleanRows,
        observed: np.ndarray,
        anomalies: np.ndarray,
        scale: np.ndarray,
        logarithms: Logarithms,
        horizon: int,
    ) -> States:
        """`observed` and its `anomalies` are in the data's units, and shaped as the sample's values."""
        gaps = np.isnan(sample.values)
        spread = np.ma.masked_array(np.where(gaps, 0, anomalies), gaps).std(axis=1).filled(0)
        usable = np.isfinite(scale) & (spread > 0)
        # A gap takes the value before it, which keeps each variable's distribution.
        times = np.maximum.accumulate(np.where(gaps, 0, np.arange(gaps.shape[1])), axis=1)
        times = np.pad(np.maximum(times, gaps.argmin(axis=1)[:, None]), ((0, 0), (0, horizon)), "wrap")
        clean, observed = (np.nan_to_num(np.take_along_axis(x, times, 1)) for x in (sample.values, observed))
        scale, spread = np.where(usable, [scale, spread], np.nan)
        return cls(clean, observed, sample, scale, spread, logarithms)

    @cached_property
    def logarithmic(self) -> np.ndarray:
        return self.logarithms.side != 0

    def independent_starts(self, variables: np.ndarray) -> np.ndarray:
        """For each, how many independent states the starts are worth, were it an AR(1) series."""
        centred = self.clean[variables] - self.clean[variables].mean(axis=1, keepdims=True)
        products = (centred[:, 1:] * centred[:, :-1]).sum(axis=1)
        autocorrelation = np.maximum(products / np.maximum((centred**2).sum(axis=1), 1e-300), 0)
        return np.maximum(len(self.sample.steps) * (1 - autocorrelation) / (1 + autocorrelation), 1)

    def to_clean(self, variable: int, times: np.ndarray, change: float) -> np.ndarray:
        """What a change in the data's units is in clean ones, at each of `times`.

        A logarithmic scale ends at the edge of the record, such as no rain, and a change stops there.
        """
        if not self.logarithmic[variable]:
            return np.full(times.shape, change / self.scale[variable])
        before, forward = self.observed[variable, times], self.logarithms.forward
        side = self.logarithms.side[variable]
        after = side * np.maximum(side * forward(variable, before + change), 0)
        return (after - forward(variable, before)) / self.scale[variable]

    def to_data(self, variable: int, times: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """The reverse of `to_clean`, for a variable on a logarithmic scale."""
        logged, observed = self._logged[variable]
        return (
            self.logarithms.backward(variable, logged[times] + changes * self.scale[variable])
            - observed[times]
        )

    @cached_property
    def _logged(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Each such variable on its scale, and back again, so that no change gives exactly none."""
        variables, logarithms = np.flatnonzero(self.logarithmic).tolist(), self.logarithms
        logged = {variable: logarithms.forward(variable, self.observed[variable]) for variable in variables}
        return {variable: (own, logarithms.backward(variable, own)) for variable, own in logged.items()}
