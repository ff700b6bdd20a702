"""Find long delays and spread responses, from the cross-correlation of errors with innovations."""

from __future__ import annotations

from functools import cache

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.terms import LINEAR, NO_TERMS, WINDOW, Terms

NARROWEST = 4  # lags in a window


class DelayScanner:
    def __init__(self, terms: Terms, innovations: np.ndarray) -> None:
        from scipy import fft

        self.terms, self._known = terms, innovations != 0
        self._length = fft.next_fast_len(innovations.shape[1] + terms.longest_lag, real=True)
        self._spectra = fft.rfft(innovations, self._length).conj()

    def offers(self, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each variable, its best far lag and its best window, as terms; and their chi-squares."""
        from scipy import fft

        terms, (near, far) = self.terms, _spans(self.terms.max_lag, self.terms.longest_lag)
        if not len(near):
            return NO_TERMS, np.empty(0)
        products = fft.irfft(self._spectra * fft.rfft(errors, self._length), self._length)
        sums = np.cumsum(products[:, : terms.longest_lag + 1], axis=1)
        shared = np.maximum(np.count_nonzero(self._known & (errors != 0), axis=1), constants.FEWEST_ROWS)
        scores = (sums[:, far] - sums[:, near - 1]) ** 2 / (far - near + 1) / shared[:, None]
        best = np.concatenate([np.argmax(scores * kind, axis=1) for kind in (near == far, near < far)])
        causes = np.tile(np.arange(terms.variables), 2)
        rows = np.column_stack([near[best], far[best]]) * terms.variables + causes[:, None]
        return np.column_stack([rows, np.where(near == far, LINEAR, WINDOW)[best]]), scores[causes, best]


@cache
def _spans(max_lag: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The first and last lag of each single lag that is not yet a column, and of windows that
    double in width.
    """
    spans = [(lag, lag) for lag in range(max_lag + 2, longest + 1)]
    width = NARROWEST
    while longest >= 2 * NARROWEST and width <= longest:
        spans += [(near, near + width - 1) for near in range(1, longest - width + 2, max(width // 4, 2))]
        width *= 2
    return tuple(np.array(spans, int).reshape(-1, 2).T)  # type: ignore[return-value]
