"""Many models of the whole system, each as likely as the data make it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causaldask.causal_effects.model.centring import Centring, unbiased
from causaldask.causal_effects.model.equations import CleanRows, Equation, Regressors
from causaldask.causal_effects.model.hidden import draw_with_drivers
from causaldask.causal_effects.model.products import EquationProducts
from causaldask.causal_effects.model.sampler import draw_coefficients
from causaldask.causal_effects.model.structure import Structure

BURN_IN = 20  # draws; the chain starts from the graph, so it has not far to go
# A graph's own density understates how many weak links it missed. So some draws take links to be likelier,
# and count towards intervals alone. On planted systems that lifts coverage by a point or so.
WARY_SHARE, WARY_ODDS = 0.4, 10.0
# To tell a driver from a link between two of its variables takes two more that it acts on. With fewer, the
# driver may explain all, so some of the wary draws have no such link.
FEW_DRIVEN, UNLINKED_SHARE = 3, 0.1


@dataclass(frozen=True)
class Models:
    """Draws of the system's equations. Model 0 is a reference: a least squares fit, without noise.

    terms : those of all equations, end to end; variable v has those from bounds[v] up to bounds[v + 1].
    coefficients : by (model, term).
    orders : by model, the variables in the order in which they act within a step.
    exact : all models have the same terms, so that the reference is the estimate.
    """

    terms: Regressors
    bounds: np.ndarray
    coefficients: np.ndarray
    orders: np.ndarray
    exact: bool

    @property
    def effects(self) -> np.ndarray:
        """By term, the variable that it explains."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @property
    def trusted(self) -> int:
        """An estimate is the mean over the models from 1 to this one."""
        return _trusting(len(self.orders) - 1)

    @property
    def curved(self) -> bool:
        return not np.isnan(self.terms.knot).all()


def draw_models(
    structure: Structure,
    equations: Sequence[Equation],
    products: EquationProducts,
    sample: CleanRows,
    centring: Centring,
    count: int,
    seed: int,
) -> Models:
    """The reference and `count` draws. Variables with a hidden driver are fitted on `sample` alone."""
    random = np.random.default_rng(seed)
    orders = structure.orders(count, random)
    places = np.argsort(orders, axis=1)
    driven = {loading.variable for loading in structure.hidden}
    priors = {variable: _prior(equations[variable], places) for variable in sorted(driven)}
    inseparable = structure.confounded(FEW_DRIVEN)
    for variable, prior in priors.items():
        prior[
            -round(count * UNLINKED_SHARE) :, inseparable[equations[variable].terms.cause, variable]
        ] = -np.inf
    fitted = draw_with_drivers(structure.hidden, equations, priors, sample, random) if driven else {}
    matrices = unbiased(products.matrices(equations), equations, orders[0], centring, sample)
    for equation, matrix in zip(equations, matrices, strict=True):
        if equation.effect not in driven:
            prior, active = _prior(equation, places), equation.found.copy()
            draw_coefficients(matrix, prior[:BURN_IN], equation.inflation, active, random)
            draws, fit, _ = draw_coefficients(matrix, prior, equation.inflation, active, random)
            fitted[equation.effect] = np.vstack([fit, draws])
    used = [np.flatnonzero(fitted[equation.effect].any(axis=0)) for equation in equations]
    coefficients = np.hstack([fitted.pop(e.effect)[:, kept] for e, kept in zip(equations, used, strict=True)])
    terms = Regressors.joined(
        [equation.terms.take(kept) for equation, kept in zip(equations, used, strict=True)]
    )
    bounds = np.cumsum([0, *map(len, used)])
    exact = not driven and bool(coefficients.all())
    return Models(terms, bounds, np.ascontiguousarray(coefficients), np.vstack([orders[:1], orders]), exact)


def _prior(equation: Equation, places: np.ndarray) -> np.ndarray:
    """Log odds by (draw, term). Within a step, only a variable that comes earlier can be a cause."""
    later = places[:, equation.terms.cause] > places[:, [equation.effect]]
    log_odds = np.where(later & (equation.terms.lag == 0), -np.inf, equation.log_odds)
    wary = log_odds[_trusting(len(places)) :]
    np.minimum(wary + np.log(WARY_ODDS), np.maximum(wary, 0), out=wary)
    return log_odds


def _trusting(count: int) -> int:
    return round(count * (1 - WARY_SHARE))
