"""Means and centred cross-products, which merge exactly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


def column_means(values: np.ndarray) -> np.ndarray:
    """Of the values that there are; zero for an empty column."""
    means = np.ones(len(values)) @ values / max(len(values), 1)
    gappy = values[:, np.isnan(means)]
    means[np.isnan(means)] = np.nansum(gappy, axis=0) / np.maximum((~np.isnan(gappy)).sum(axis=0), 1)
    return means


@dataclass(frozen=True)
class Moments:
    """Of `count` samples: the mean of each column, and the sums of products about those means."""

    count: int
    mean: np.ndarray
    scatter: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray) -> Moments:
        """From a complete (sample, column) array."""
        mean = samples.sum(axis=0, dtype=np.float64) / max(len(samples), 1)
        centred = samples - mean
        return cls(len(samples), mean, centred.T @ centred)

    def __add__(self, other: Moments) -> Moments:
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        count = self.count + other.count
        shift, share = other.mean - self.mean, other.count / max(count, 1)
        between = np.outer(shift, shift * (self.count * share))
        return Moments(count, self.mean + share * shift, self.scatter + other.scatter + between)

    def select(self, columns: np.ndarray) -> Moments:
        return Moments(self.count, self.mean[columns], self.scatter[np.ix_(columns, columns)])
