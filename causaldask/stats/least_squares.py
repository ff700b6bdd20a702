"""Least squares from cross-products. Every function takes stacks of problems along the leading axes.

Columns may be on any scale. One that is empty, or that earlier columns determine, gets a zero coefficient.
No intercept is added: pass centred cross-products, or a column of ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

NEGLIGIBLE = 1e-11  # a share of a column's variance that rounding alone can produce


def cholesky(correlation: np.ndarray) -> np.ndarray:
    """Lower factors, with a column of zeros for each variable that the earlier ones determine."""
    try:
        factor = np.linalg.cholesky(correlation)
        if factor.diagonal(axis1=-2, axis2=-1).min(initial=1) ** 2 > NEGLIGIBLE:
            return factor
    except np.linalg.LinAlgError:
        pass
    factor = np.zeros_like(correlation)
    for k in range(correlation.shape[-1]):
        left = correlation[..., k:, k] - (factor[..., k:, :k] @ factor[..., k, :k, None])[..., 0]
        factor[..., k:, k] = left / np.sqrt(np.where(left[..., :1] > NEGLIGIBLE, left[..., :1], np.inf))
    return factor


def invert(scatter: np.ndarray) -> np.ndarray:
    """The inverse of X'X, with rows and columns of zeros for the redundant columns of X."""
    variance = scatter.diagonal(axis1=-2, axis2=-1)
    scale = np.where(variance > 0, variance, np.inf) ** -0.5
    scales, identity = scale[..., :, None] * scale[..., None, :], np.eye(scatter.shape[-1])
    correlation = np.where(identity, 1, scatter * scales)
    needed = cholesky(correlation).diagonal(axis1=-2, axis2=-1) > 0
    if not needed.all():
        both = needed[..., :, None] & needed[..., None, :]
        correlation, scales = np.where(both, correlation, identity), scales * both
    return np.linalg.inv(correlation) * scales


def solve(scatter: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """Coefficients (..., predictor, response) from X'X and X'Y."""
    return invert(scatter) @ cross


@dataclass(frozen=True)
class Regression:
    """Responses on predictors.

    coefficients: (..., predictor, response). inverse: that of X'X.
    residual: the sum of squared errors, (..., response). df_resid: (...).
    """

    coefficients: np.ndarray
    inverse: np.ndarray
    residual: np.ndarray
    df_resid: np.ndarray

    @classmethod
    def of(
        cls, scatter: np.ndarray, cross: np.ndarray, total: np.ndarray, df: np.ndarray | float
    ) -> Regression:
        """From X'X, X'Y and the diagonal of Y'Y, on `df` samples: one fewer than the rows if centred."""
        inverse = invert(scatter)
        coefficients = inverse @ cross
        residual = np.maximum(total - (coefficients * cross).sum(axis=-2), NEGLIGIBLE * total)
        rank = (inverse.diagonal(axis1=-2, axis2=-1) > 0).sum(axis=-1)
        return cls(coefficients, inverse, residual, df - rank)

    @classmethod
    def of_first(cls, scatter: np.ndarray, count: np.ndarray | float) -> Regression:
        """Column 0 of a centred scatter of `count` rows, on the other columns."""
        return cls.of(scatter[..., 1:, 1:], scatter[..., 1:, :1], scatter[..., 0, :1], count - 1)

    @classmethod
    def of_rows(cls, predictors: np.ndarray, responses: np.ndarray) -> Regression:
        """From complete (..., row, predictor) and (..., row, response) arrays."""
        total = np.einsum("...nr,...nr->...r", responses, responses)
        return cls.of(predictors.mT @ predictors, predictors.mT @ responses, total, predictors.shape[-2])

    @cached_property
    def variance(self) -> np.ndarray:
        """Of the errors, (..., response). Infinite where no degree of freedom is left."""
        usable = (self.df_resid[..., None] > 0) & (self.residual > 0)
        return np.where(usable, self.residual / np.maximum(self.df_resid, 1)[..., None], np.inf)

    @cached_property
    def standard_errors(self) -> np.ndarray:
        """Shaped as `coefficients`; infinite for a redundant predictor."""
        diagonal = self.inverse.diagonal(axis1=-2, axis2=-1)
        return np.sqrt(np.where(diagonal > 0, diagonal, np.inf)[..., None] * self.variance[..., None, :])

    @cached_property
    def t_values(self) -> np.ndarray:
        return self.coefficients / self.standard_errors

    def wald(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chi-square (..., response) that the predictors in `group` have no effect, and its terms."""
        if len(group) == 1:
            return self.t_values[..., group[0], :] ** 2, 1 * (self.inverse[..., group[0], group[0]] > 0)
        precision = invert(self.inverse[..., group[:, None], group])
        own = self.coefficients[..., group, :]
        terms = (precision.diagonal(axis1=-2, axis2=-1) > 0).sum(axis=-1)
        return np.maximum((own * (precision @ own)).sum(axis=-2), 0) / self.variance, terms


def f_test(
    chi_square: np.ndarray | float, terms: np.ndarray | int, df_resid: np.ndarray | float
) -> np.ndarray:
    """The p-value of a Wald chi-square."""
    from scipy.special import fdtrc

    terms = np.maximum(terms, 1)
    return fdtrc(terms, df_resid, chi_square / terms)


def t_test(t_values: np.ndarray, df_resid: np.ndarray | float) -> np.ndarray:
    """Two-sided p-values for many tests, by Wallace's (1959) normal approximation, which is ten
    times as quick.
    """
    from scipy.special import ndtr

    df = np.maximum(df_resid, 1)
    return 2 * ndtr(
        -np.sqrt(df * np.log1p(np.square(t_values, dtype=float) / df)) * (8 * df + 1) / (8 * df + 3)
    )


def partial_correlation(t_values: np.ndarray | float, df_resid: np.ndarray | float) -> np.ndarray:
    return t_values / np.sqrt(np.square(t_values) + np.maximum(df_resid, 1))
