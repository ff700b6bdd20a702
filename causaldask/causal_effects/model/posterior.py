"""Draw the equations' coefficients, each set as likely as the data make it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csc_array, hstack

from causaldask.causal_effects.model.centring import Centring, unbiased
from causaldask.causal_effects.model.equations import CleanRows, Equation
from causaldask.causal_effects.model.hidden import STARTS, draw_with_drivers
from causaldask.causal_effects.model.models import Models, trusting
from causaldask.causal_effects.model.products import EquationProducts
from causaldask.causal_effects.model.sampler import draw_coefficients
from causaldask.causal_effects.model.structure import Loading, Structure

BURN_IN = 20  # draws; the chain starts from the graph, so it has not far to go
WARY_ODDS = 10.0  # how much likelier the wary draws take a link to be
# To tell a driver from a link between two of its variables takes two more that it acts on. With fewer, the
# driver may explain all, so some of the wary draws have no such link.
FEW_DRIVEN, UNLINKED_SHARE = 3, 0.1
CHAINS = len(STARTS)

Draws = dict[int, csc_array]  # by variable, its coefficients by (model, term): a reference, then the draws


@dataclass(frozen=True)
class Posterior:
    """What the draws of all equations share.

    matrices : each equation's cross-products.
    places : by (draw, variable), its place in the order in which the variables act within a step.
    inseparable : the pairs whose link a hidden driver could stand in for.
    """

    equations: Sequence[Equation]
    matrices: Sequence[np.ndarray]
    places: np.ndarray
    hidden: tuple[Loading, ...]
    inseparable: np.ndarray
    seed: int

    @classmethod
    def of(
        cls,
        structure: Structure,
        equations: Sequence[Equation],
        products: EquationProducts,
        sample: CleanRows,
        centring: Centring,
        count: int,
        seed: int,
    ) -> Posterior:
        """For `count` draws."""
        places = np.argsort(structure.orders(count, np.random.default_rng(seed)), axis=1)
        matrices = unbiased(products.matrices(equations), equations, places[0], centring, sample)
        return cls(equations, matrices, places, structure.hidden, structure.confounded(FEW_DRIVEN), seed)

    def draw(self, effects: Sequence[int]) -> Draws:
        """For those that have no hidden driver."""
        drawn = {}
        for effect in sorted(set(effects) - {loading.variable for loading in self.hidden}):
            equation, matrix, random = self.equations[effect], self.matrices[effect], self._random(effect)
            prior, active = self._prior(effect), equation.found.copy()
            draw_coefficients(matrix, prior[:BURN_IN], equation.inflation, active, random)
            draws, fit, _ = draw_coefficients(matrix, prior, equation.inflation, active, random)
            drawn[effect] = csc_array(np.vstack([fit, draws]))
        return drawn

    def draw_driven(self, loadings: Sequence[Loading], chain: int, sample: CleanRows) -> Draws:
        """One chain's share of the models of variables with hidden drivers, fitted on `sample` alone."""
        own, variables = (
            np.arange(chain, len(self.places), CHAINS),
            sorted({row.variable for row in loadings}),
        )
        priors = {variable: self._prior(variable)[own] for variable in variables}
        random = self._random(variables[0], chain)
        drawn = draw_with_drivers(loadings, self.equations, priors, sample, chain, random)
        # The chains take turns among the models, and the first gives the reference.
        entries = np.r_[chain == 0, np.ones(len(own))], (np.r_[0, own + 1], range(len(own) + 1))
        placing = csc_array(entries, (len(self.places) + 1, len(own) + 1))
        return {variable: placing @ csc_array(draws) for variable, draws in drawn.items()}

    def models(self, *parts: Draws) -> Models:
        own = [
            reduce(add, (part[effect] for part in parts if effect in part))
            for effect in range(len(self.equations))
        ]
        places = np.vstack([self.places[:1], self.places])
        models = Models.of([equation.terms for equation in self.equations], hstack(own, format="csc"), places)
        return replace(models, exact=False) if self.hidden else models

    def _random(self, effect: int, chain: int = 0) -> np.random.Generator:
        """A stream of its own, so that no draw depends on how the work is shared out."""
        return np.random.default_rng([self.seed, effect + 1, chain])

    def _prior(self, effect: int) -> np.ndarray:
        """Log odds by (draw, term). Within a step, only a variable that comes earlier can be a cause."""
        equation, count = self.equations[effect], len(self.places)
        later = self.places[:, equation.terms.cause] > self.places[:, [effect]]
        log_odds = np.where(later & (equation.terms.lag == 0), -np.inf, equation.log_odds)
        wary = log_odds[trusting(count) :]
        np.minimum(wary + np.log(WARY_ODDS), np.maximum(wary, 0), out=wary)
        log_odds[-round(count * UNLINKED_SHARE) :, self.inseparable[equation.terms.cause, effect]] = -np.inf
        return log_odds
