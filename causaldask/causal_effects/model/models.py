"""Many models of the whole system. Each has few of the terms, so only those are held."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from causaldask.causal_effects.model.equations import Regressors

# A graph's own density understates how many weak links it missed. So some draws take links to be likelier,
# and count towards intervals alone. On planted systems that lifts coverage by a point or so.
WARY_SHARE = 0.4


def trusting(draws: int) -> int:
    """How many of them come before the wary ones."""
    return round(draws * (1 - WARY_SHARE))


@dataclass(frozen=True)
class Models:
    """Draws of the system's equations. Model 0 is a reference: a least squares fit, without noise.

    terms, effects : all equations' terms, in the order of their causes; and the variable each explains.
    used, coefficients : the terms that the models have, model after model, and their coefficients there.
    bounds : by (model, variable), where the terms with that cause begin in `used`; a last column ends them.
    places : by (model, variable), its place in the order in which the variables act within a step.
    exact : all models have the same terms, so that the reference is the estimate.
    """

    terms: Regressors
    effects: np.ndarray
    used: np.ndarray
    coefficients: np.ndarray
    bounds: np.ndarray
    places: np.ndarray
    exact: bool

    @classmethod
    def of(cls, by_effect: Sequence[Regressors], table: csc_array, places: np.ndarray) -> Models:
        """From each equation's terms, and the coefficients of them all by (model, term)."""
        terms = Regressors.joined(by_effect)
        effects = np.repeat(np.arange(len(by_effect)), [len(own.cause) for own in by_effect])
        kept = np.flatnonzero(np.diff(table.indptr))
        kept = kept[np.argsort(terms.cause[kept], kind="stable")]
        terms, rows = terms.take(kept), table[:, kept].tocsr()
        firsts = np.searchsorted(terms.cause, np.arange(len(by_effect) + 1))
        spans = zip(rows.indptr[:-1], rows.indptr[1:], strict=True)
        bounds = np.array([start + np.searchsorted(rows.indices[start:end], firsts) for start, end in spans])
        exact = rows.nnz == len(bounds) * len(kept)
        used = rows.indices.astype(np.int32, copy=False)
        return cls(terms, effects[kept], used, rows.data, bounds, places, exact)

    @property
    def trusted(self) -> int:
        """An estimate is the mean over the models from 1 to this one."""
        return trusting(len(self.places) - 1)

    @property
    def curved(self) -> bool:
        return not np.isnan(self.terms.knot).all()

    @property
    def owners(self) -> np.ndarray:
        """By entry of `used`, its model."""
        return np.repeat(np.arange(len(self.bounds)), self.bounds[:, -1] - self.bounds[:, 0])
