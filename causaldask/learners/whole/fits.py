"""Each target's model, and how far its tests can be trusted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.learners.whole.regression import Regression, correlation
from causaldask.learners.whole.sample import Sample
from causaldask.learners.whole.search import Prior, search_target
from causaldask.learners.whole.table import Table

FEWEST_FOR_SANDWICH = 12
PLAINLY = 16.0  # a chi-square per term that the search seldom finds by chance
BULK_DISCOUNT = 2.0  # on the evidence of ordinary values, which is a second chance for a link


@dataclass(frozen=True)
class Fit:
    """The terms that drive `target`, with `errors` on the sample.

    By (cause, lag): `chosen`; `strength`, the partial correlation; `chi_square`, on `freedom` terms.
    By cause: `weight`, the share of the pair's error rate that its terms may use; `inflation`, by which
    changing variance and heavy tails widen its estimate; and `nonlinear`.
    `curvature` is what nonlinear terms and running means explain, as a multiple of the residual variance.
    """

    target: int
    columns: np.ndarray
    slopes: np.ndarray
    errors: np.ndarray
    spare: int
    chosen: np.ndarray
    strength: np.ndarray
    chi_square: np.ndarray
    freedom: np.ndarray
    weight: np.ndarray
    inflation: np.ndarray
    nonlinear: np.ndarray
    curvature: float

    @property
    def needed(self) -> np.ndarray:
        """The columns that a sample must have to count in this target's tests."""
        return np.concatenate([[self.target], self.columns])


def fit_target(table: Table, prior: Prior, target: int) -> Fit | None:
    """None if the target has too few samples, or does not vary."""
    terms, size = table.terms, table.terms.variables
    model = search_target(table.gram, terms, prior, target)
    columns = _affordable(table, target, model.columns)
    needed = np.r_[target, columns]
    regression = table.regress(needed, needed)
    if regression is None:
        return None
    z_scores = model.z_scores[: size * terms.depth].reshape(terms.depth, size).T
    chi_square, freedom, chosen = z_scores**2, np.ones(z_scores.shape, int), np.zeros(z_scores.shape, bool)
    strength = z_scores / np.sqrt(chi_square + table.gram.count)
    slopes, sources, lags = regression.coefficients, terms.causes[columns], terms.lags[columns]
    curved = terms.curved[columns]
    for cause, lag in {
        (c, k) for c, k in zip(sources.flat, lags.flat, strict=True) if c >= 0 and k < terms.depth
    }:
        group = np.flatnonzero(((sources == cause) & (lags == lag)).any(axis=1))
        if effect := regression.effect(group, slopes):
            chosen[cause, lag], freedom[cause, lag] = True, effect.size
            chi_square[cause, lag] = effect.explained * regression.spare
            strength[cause, lag] = _sign(regression, group[~curved[group]], effect.explained) * correlation(
                effect.explained
            )
    involved = (sources[:, :, None] == np.arange(size)).any(axis=1)
    errors, inflation = _sandwich(table.sample, needed, slopes, involved)
    curvature = regression.effect(np.flatnonzero(columns >= terms.linear), slopes)
    return Fit(
        target=target,
        columns=columns,
        slopes=slopes,
        errors=errors,
        spare=regression.spare,
        chosen=chosen,
        strength=strength,
        chi_square=chi_square,
        freedom=freedom,
        weight=np.where(involved, terms.weights[columns, None], 1).prod(axis=0),
        inflation=inflation,
        nonlinear=_nonlinear(regression, involved, curved),
        curvature=curvature.explained if curvature else 0,
    )


def _affordable(table: Table, target: int, columns: np.ndarray) -> np.ndarray:
    """Give up the patchiest terms while their gaps leave too few samples to fit them."""

    def samples(*some: int) -> int:
        return table.scatter(np.array([target]), np.array([target, *some])).count

    while len(columns) and samples(*columns) < 3 * len(columns) + 6:
        columns = np.delete(
            columns, len(columns) - 1 - np.argmin([samples(column) for column in columns[::-1]])
        )
    return columns


def _nonlinear(regression: Regression, involved: np.ndarray, curved: np.ndarray) -> np.ndarray:
    """By cause: its effect has no linear term, or a nonlinear part that is beyond doubt."""
    nonlinear = involved[curved].any(axis=0)
    for cause in np.flatnonzero(nonlinear & involved[~curved].any(axis=0)):
        effect = regression.effect(np.flatnonzero(involved[:, cause] & curved), regression.coefficients)
        nonlinear[cause] = effect is not None and effect.explained * regression.spare > PLAINLY * effect.size
    return nonlinear


def _sign(regression: Regression, linear: np.ndarray, explained: float) -> float:
    """That of the linear term, unless it is a minor part of the effect."""
    z_score = regression.z_scores[linear].sum()
    return -1 if z_score < 0 and z_score**2 > 0.2 * explained * regression.spare else 1


def _sandwich(
    sample: Sample, needed: np.ndarray, slopes: np.ndarray, involved: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The errors, zero in gaps; and by cause, the ratio of the robust (HC3) variance to the plain one."""
    complete, inflation = sample.complete(needed), np.ones(involved.shape[1])
    values, errors = sample.columns(needed), np.zeros(sample.gram.count, np.float32)
    rows = slice(None) if complete is None else complete
    values = values[:, rows]
    if values.shape[1] < len(needed) + FEWEST_FOR_SANDWICH:
        return errors, inflation
    values -= values.mean(axis=1, keepdims=True)
    errors[rows] = misses = values[0] - slopes @ values[1:]
    scatter = values[1:] @ values[1:].T
    inverse = np.linalg.inv(scatter + np.diag(1e-12 * scatter.diagonal() + 1e-12))
    influence = inverse @ values[1:]
    left_out = (misses / np.maximum(1 - np.einsum("kn,kn->n", influence, values[1:]), 0.01)) ** 2
    for cause in np.flatnonzero(involved.any(axis=0)):
        group = np.flatnonzero(involved[:, cause])
        # The part of this cause's effect that no other term could stand in for.
        own = np.linalg.solve(inverse[group[:, None], group], slopes[group]) @ influence[group]
        without = (misses + own) ** 2
        if (effect := own @ own) > 0 and left_out.any():
            # Errors with the cause left out stay large where a few points make the whole effect.
            by_score = own**2 @ without / (effect * without.mean()) / (1 + 2 * effect / without.sum())
            inflation[cause] = max(own**2 @ left_out / (effect * left_out.mean()), by_score, 1)
            if inflation[cause] > BULK_DISCOUNT:
                ceiling = BULK_DISCOUNT * effect / left_out.mean() / _in_the_bulk(own, misses + own)
                inflation[cause] = np.clip(ceiling, BULK_DISCOUNT, inflation[cause])
    return errors, inflation


def _in_the_bulk(own: np.ndarray, without: np.ndarray) -> float:
    """The chi-square of an effect once the far values of it and of the errors are pulled in.

    A few extremes that dominate a link say little, but the ordinary values may show it too.
    """
    both = np.array([own, without])
    both = np.clip(both.T, *np.quantile(both, [0.05, 0.95], axis=1))
    products = (both - both.mean(axis=0)).prod(axis=1)
    return max(products.sum(), 0) ** 2 / max(products @ products, 1e-300) + 1e-9
