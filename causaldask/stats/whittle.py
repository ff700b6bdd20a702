"""Whittle's likelihood of a linear system with unobserved variables and measurement error, by Fisher scoring.

The states follow z(t) = sum of A(lag) z(t - lag) + e(t), with independent errors and lags from zero. The
first states are observed, each with white noise; the others have errors of variance one.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# A parameter is a row (kind, effect, cause, lag). A variance has its own variable as effect and as cause.
COEFFICIENT, INNOVATION, NOISE = range(3)
MOST_STEPS = 12
SETTLED = 0.3  # a fall in deviance too small to change any choice


@dataclass(frozen=True)
class Spectrum:
    """Mean cross-periodograms (band, variable, variable), with each band's frequency and
    independent values.
    """

    frequencies: np.ndarray
    counts: np.ndarray
    matrices: np.ndarray

    @classmethod
    def of(cls, whitened: np.ndarray, filters: np.ndarray, bands: int) -> Spectrum:
        """From (variable, step) values that the (lag, variable, source) `filters` have made nearly white.

        Zeros are gaps. The bands narrow towards frequency zero, where persistent series change fastest.
        """
        steps, known = whitened.shape[1], (whitened != 0).astype(np.float32)
        overlap, transforms = (known @ known.T).clip(1), np.fft.rfft(whitened)
        cuts = np.unique(
            np.round(1 + ((steps + 1) // 2 - 1) * np.linspace(0, 1, bands + 1) ** 1.5).astype(int)
        )
        blocks = np.split(transforms, cuts, axis=1)[1:-1]
        matrices = np.array([block @ block.conj().T / block.shape[1] for block in blocks]) / overlap
        frequencies = np.pi * (cuts[:-1] + cuts[1:] - 1) / steps
        colour = np.linalg.inv(
            np.tensordot(np.exp(-1j * np.outer(frequencies, np.arange(len(filters)))), filters, 1)
        )
        return cls(frequencies, np.diff(cuts) * overlap.mean() / steps, colour @ matrices @ colour.conj().mT)


@dataclass(frozen=True)
class System:
    spectrum: Spectrum
    states: int
    parameters: np.ndarray
    values: np.ndarray

    @cached_property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The observed variables' response to each error, and their cross-spectra with each state
        and each other.
        """
        size, bands = self.spectrum.matrices.shape[1], len(self.spectrum.counts)
        kind, effect, cause, _ = self.parameters.T
        linked, variances, noise = kind == COEFFICIENT, np.ones(self.states), np.zeros(size)
        variances[effect[kind == INNOVATION]] = self.values[kind == INNOVATION]
        noise[effect[kind == NOISE]] = self.values[kind == NOISE]
        operator = np.tile(np.eye(self.states, dtype=complex), (bands, 1, 1))
        terms = self._phases(self.parameters[linked]) * self.values[linked]
        np.subtract.at(operator.transpose(1, 2, 0), (effect[linked], cause[linked]), terms.T)
        response = np.linalg.inv(operator)
        with_states = (response[:, :size] * variances) @ response.conj().mT
        return response[:, :size], with_states, with_states[:, :, :size] + np.diag(noise)

    @property
    def covariance(self) -> np.ndarray:
        """The spectrum of the observed variables, by band."""
        return self._parts[2]

    @cached_property
    def _precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance)

    @cached_property
    def deviance(self) -> float:
        """Infinite for values that give no spectrum."""
        if (self.values[self.parameters[:, 0] == INNOVATION] <= 0).any():
            return np.inf
        try:
            factor = np.linalg.cholesky(self.covariance)
        except np.linalg.LinAlgError:
            return np.inf
        logs = 2 * np.log(factor.diagonal(axis1=1, axis2=2).real).sum(axis=1)
        return float(
            2
            * self.spectrum.counts
            @ (logs + (self._precision * self.spectrum.matrices.mT).sum(axis=(1, 2)).real)
        )

    def _phases(self, parameters: np.ndarray) -> np.ndarray:
        turns = np.exp(
            -1j * np.outer(self.spectrum.frequencies, np.arange(parameters[:, 3].max(initial=0) + 1))
        )
        return turns[:, parameters[:, 3]] * np.where(parameters[:, 0] == COEFFICIENT, 1, 0.5)

    def _vectors(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A parameter moves the spectrum by phase * u v' and its transpose.

        These number u and v in `_products`.
        """
        kind, effect, cause, _ = parameters.T
        first = effect + 2 * self.states * (kind == NOISE)
        return first, np.where(kind == COEFFICIENT, self.states + cause, first)

    @cached_property
    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each two vectors: through the precision, and through the misfit."""
        response, with_states, covariance = self._parts
        vectors = np.concatenate(
            [response, with_states, np.broadcast_to(np.eye(len(covariance[0])), covariance.shape)], 2
        )
        # Single precision steers the steps well enough: the deviance, in double, accepts them.
        weighted, vectors = (self._precision @ vectors).astype(np.complex64), vectors.astype(np.complex64)
        misfit = (self.spectrum.matrices - covariance).astype(np.complex64)
        return vectors.conj().mT @ weighted, weighted.conj().mT @ (misfit @ weighted)

    def score(self, parameters: np.ndarray) -> np.ndarray:
        """The gradient of the log-likelihood, also for parameters that the system lacks."""
        u, v = self._vectors(parameters)
        return 2 * self.spectrum.counts @ (self._phases(parameters) * self._products[1][:, v, u]).real

    def rough_information(self, parameters: np.ndarray) -> np.ndarray:
        """The larger part of the diagonal of `information`."""
        (u, v), own = self._vectors(parameters), self._products[0].diagonal(axis1=1, axis2=2).real
        return 2 * self.spectrum.counts @ (own[:, u] * own[:, v])

    def information(self, parameters: np.ndarray) -> np.ndarray:
        """Fisher's, plus that of a standard normal prior, which settles what the data cannot."""
        (u, v), information = self._vectors(parameters), np.eye(len(parameters))
        phases = (self._phases(parameters) * np.sqrt(2 * self.spectrum.counts)[:, None]).astype(np.complex64)
        step = max(2**16 // len(parameters) ** 2, 1)
        for bands in (slice(start, start + step) for start in range(0, len(phases), step)):
            products, phase = self._products[0][bands], phases[bands, :, None]
            from_v = products[:, v] * phase
            crossed = from_v[:, :, u]
            alike = from_v[:, :, v] * (products[:, u] * phase)[:, :, u].mT * (phase.conj() / phase).mT
            information += (crossed * crossed.mT + alike).sum(axis=0).real
        return (information + information.T) / 2 + np.diag(1e-5 * information.diagonal())

    def residual_correlation(self, lags: int, below: float = np.pi) -> np.ndarray:
        """What the system leaves of the correlation between innovations, by (earlier, later, lag).

        Only the frequencies `below` that one count.
        """
        size, spectrum = len(self.covariance[0]), self.spectrum
        filters = 1 / self._parts[0].diagonal(axis1=1, axis2=2)
        whiten = (
            filters[:, :, None]
            * filters[:, None, :].conj()
            * (spectrum.counts * (spectrum.frequencies < below))[:, None, None]
        )
        spread = np.sqrt((spectrum.matrices * whiten).sum(axis=0).diagonal().real.clip(1e-30))
        turns = np.exp(1j * np.outer(spectrum.frequencies, np.arange(lags)))
        left = np.einsum("bji,bk->ijk", (spectrum.matrices - self.covariance) * whiten, turns).real
        return left / np.outer(spread, spread).reshape(size, size, 1)

    def with_values(self, values: np.ndarray) -> System:
        return System(self.spectrum, self.states, self.parameters, values)

    def fitted(self) -> System:
        """The information changes slowly, so it serves for a few steps."""
        system = self
        for number in range(MOST_STEPS if np.isfinite(self.deviance) else 0):
            if number % 2 == 0:
                covariance = np.linalg.inv(system.information(self.parameters))
            step = covariance @ system.score(self.parameters)
            trials = (system.with_values(system.values + step / 3**cut) for cut in range(6))
            better = next((trial for trial in trials if trial.deviance < system.deviance), system)
            if system.deviance - better.deviance < SETTLED:
                return better
            system = better
        return system
