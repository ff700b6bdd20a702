"""Tell a line from the summit of a sharp random oscillation.

Such an oscillation has a Lorentzian peak. Once a wave is taken from its summit, its shoulders are left,
and they say how high it reaches by chance. A cycle leaves none, or none that could reach it.
"""

from __future__ import annotations

import numpy as np

from causaldask.preprocessing.spectra import Periodogram

_REACH = 20  # Fourier steps on each side
# Under these two, 600 rows of an AR(2) process of modulus 0.98 show a cycle in about one record of a hundred.
_SHOULDERS = 4  # the log-likelihood by which a peak must beat a flat spectrum
_ABOVE_SUMMIT = 45  # times the peak's height there, which a line must have; few ordinates give that height
# The narrowest forgets its phase four times in the record. One that keeps it longer is as good as a cycle.
_WIDTHS, _CENTRES, _HEIGHTS = 0.6 * 1.6 ** np.arange(5), np.arange(-3, 3.5, 0.5), 3.0 ** np.arange(1, 10)


def is_resonance(spectrum: Periodogram, column: int, frequency: float, power: float, drifts: bool) -> bool:
    """For a line that `spectrum` has lost, and whose `power` is a ratio to the background there."""
    steps = np.arange(-_REACH, _REACH + 1)
    index = spectrum.index(frequency + steps / spectrum.extent[column])
    usable = (np.abs(steps) > drifts) & (index >= 0) & (index < len(spectrum.intact))
    usable[usable] = spectrum.intact[index[usable]]
    if not usable.any():
        return False
    powers = spectrum.power[column, index[usable]] / spectrum.background[column, index[_REACH]]
    width, centre, height = (grid.reshape(-1, 1) for grid in np.meshgrid(_WIDTHS, _CENTRES, _HEIGHTS))
    shapes = 1 + height / (1 + ((steps - centre) / width) ** 2)
    scales = (powers / shapes[:, usable]).mean(1)
    # Whittle's log-likelihood, over that of a flat spectrum.
    gains = len(powers) * np.log(powers.mean() / scales) - np.log(shapes[:, usable]).sum(1)
    best = gains.argmax()
    return bool(gains[best] > _SHOULDERS and power < _ABOVE_SUMMIT * scales[best] * shapes[best, _REACH])
