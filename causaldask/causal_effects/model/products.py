"""The cross-products that fit the equations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.causal_effects.model.equations import CleanRows, Equation, Regressors

BLOCK_VALUES = 2**17  # stays in the processor's cache


@dataclass(frozen=True)
class EquationProducts:
    """Sums over a stretch, which add up over stretches.

    flat : each equation's cross-products of its terms, its effect and ones, end to end.
    overlap : by (cause, effect), the sampled effects at which the cause is known, then or a step before.
    """

    flat: np.ndarray
    overlap: np.ndarray

    @classmethod
    def of(cls, stretch: CleanRows, equations: Sequence[Equation], own_means: bool) -> EquationProducts:
        """With `own_means`, the columns are centred within each span, as each member needs."""
        size, members = len(stretch.values), stretch.starts if own_means and len(stretch.starts) > 1 else None
        if not stretch.has_gaps:
            products = _shared_products(stretch, equations, members)
            overlap = np.full((size, size), len(stretch.steps))
        else:
            designs = (stretch.regression(e.effect, e.terms, e.needed) for e in equations)
            products = [_products(steps, columns, members) for steps, columns in designs]
            now, before = (~np.isnan(stretch.values[:, np.maximum(stretch.steps - lag, 0)]) for lag in (0, 1))
            overlap = ((now | before).astype(np.float32) @ now.T.astype(np.float32)).astype(np.int64)
        return cls(np.concatenate([matrix.ravel() for matrix in products]), overlap)

    def __add__(self, other: EquationProducts) -> EquationProducts:
        return EquationProducts(self.flat + other.flat, self.overlap + other.overlap)

    def matrices(self, equations: Sequence[Equation]) -> list[np.ndarray]:
        widths = np.array([len(equation.found) + 2 for equation in equations])
        parts = np.split(self.flat, np.cumsum(widths**2)[:-1])
        return [part.reshape(width, width) for part, width in zip(parts, widths, strict=True)]


def _shared_products(
    stretch: CleanRows, equations: Sequence[Equation], members: np.ndarray | None
) -> list[np.ndarray]:
    """Equations that have most terms in common take their products from one matrix."""
    columns = [equation.columns for equation in equations]
    every = Regressors.joined(columns)
    keys = np.column_stack([every.cause, every.lag, np.nan_to_num(every.knot, nan=np.inf)])
    _, first, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    widths = np.array([len(terms.cause) for terms in columns])
    if len(first) ** 2 > 2 * (widths**2).sum():
        return [_in_blocks(stretch, terms, members) for terms in columns]
    shared = _in_blocks(stretch, every.take(first), members)
    owned = (np.append(own, -1) for own in np.split(places.ravel(), np.cumsum(widths)[:-1]))
    return [shared[np.ix_(own, own)] for own in owned]


def _in_blocks(stretch: CleanRows, terms: Regressors, members: np.ndarray | None) -> np.ndarray:
    """No block ends inside a member that is to be centred."""
    width, steps = len(terms.cause) + 1, stretch.steps
    cuts = np.arange(0, len(steps), max(BLOCK_VALUES // width, 4096))
    if members is not None:
        cuts = np.unique(np.searchsorted(steps, members[np.searchsorted(members, steps[cuts], "right") - 1]))
    blocks = (_products(part, stretch.columns(terms, part), members) for part in np.split(steps, cuts[1:]))
    return sum(blocks, np.zeros((width, width)))


def _products(steps: np.ndarray, columns: np.ndarray, members: np.ndarray | None) -> np.ndarray:
    """`columns` end with a row of ones."""
    products = columns @ columns.T
    if members is not None and len(steps):
        starts = np.unique(np.searchsorted(steps, members))
        sums = np.add.reduceat(columns, starts[starts < len(steps)], axis=1)
        products -= sums / sums[-1] @ sums.T
        products[-1, -1] = len(steps)
    return products
