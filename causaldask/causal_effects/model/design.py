"""Choose each equation's terms, from the graph and a sample of the series."""

from __future__ import annotations

import numpy as np

from causaldask.causal_effects.model.equations import SPARE_ROWS, CleanRows, Equation, Regressors
from causaldask.causal_effects.model.structure import Structure
from causaldask.stats.least_squares import solve

MOST_CANDIDATES = 48  # links outside the graph that an equation weighs; the rest are fainter than these
LEAST_SHARE = 0.05  # of an effect's rows: a parent whose gaps would leave fewer has them filled
FALSE_CURVES = 0.001  # the chance that a linear system is given any curve
TEST_QUANTILES = (0.1, 0.35, 0.65, 0.9)
KNOT_ODDS = 1.0
# The prior odds of a link in the graph. They are modest, since the data that found it are weighed again.
FOUND_ODDS = 0.2


def design(structure: Structure, sample: CleanRows, curves: bool, effects: range) -> list[Equation]:
    """An equation for each of `effects`. With `curves`, links that bend get piecewise linear terms."""
    odds_by_kind, level = _odds_by_kind(structure), FALSE_CURVES / int(np.count_nonzero(structure.links) or 1)
    fits = [_ParentFit(structure, sample, effect) for effect in effects]
    equations = []
    for fit, others in zip(fits, _candidates(structure, sample, fits), strict=True):
        bent = np.zeros(len(fit.needed), bool)
        if curves:
            bent = structure.curved[fit.parents.cause, fit.effect] | (fit.straightness() < level)
        bends = [
            (index, fit.hinges(index, _knot_quantiles(len(fit.steps))))
            for index in np.flatnonzero(bent).tolist()
        ]
        terms = Regressors.joined([fit.parents, *(hinges for _, hinges in bends), others])
        extra = np.zeros(len(others.cause), bool)
        needed = np.concatenate(
            [fit.needed, *(fit.needed[[index] * len(h.cause)] for index, h in bends), extra]
        )
        found = np.arange(len(needed)) < len(needed) - len(extra)
        odds = _log_odds(structure, odds_by_kind, terms, fit.effect)
        inflation = _inflation(sample.regression(fit.effect, terms, needed)[1], found)
        equations.append(Equation(fit.effect, terms, found, needed, odds, inflation))
    return equations


class _ParentFit:
    """The straight fit of one variable on its parents in the graph."""

    def __init__(self, structure: Structure, sample: CleanRows, effect: int) -> None:
        self.sample, self.effect = sample, effect
        self.parents = Regressors.straight(*np.nonzero(structure.links[:, effect]))
        self.needed = self._needed()
        self.steps, columns = sample.regression(effect, self.parents, self.needed)
        self.regressors = np.delete(columns, -2, axis=0)
        self.errors = _residuals(columns[-2:-1], self.regressors)[0]

    def _needed(self) -> np.ndarray:
        """As many parents as leave enough complete rows, those with the fewest gaps first."""
        needed = np.ones(len(self.parents.cause), bool)
        if not self.sample.has_gaps:
            return needed
        steps = self.sample.steps[~np.isnan(self.sample.values[self.effect, self.sample.steps])]
        known = ~np.isnan(self.sample.columns(self.parents, steps))
        complete = known[-1]
        enough = max(LEAST_SHARE * len(steps), min(3 * (len(needed) + SPARE_ROWS), len(steps) / 2))
        for index in np.argsort(-known[:-1].sum(axis=1), kind="stable"):
            needed[index] = np.count_nonzero(complete & known[index]) >= enough
            complete = complete & known[index] if needed[index] else complete
        return needed

    def hinges(self, parent: int, quantiles: np.ndarray | tuple[float, ...]) -> Regressors:
        values = np.sort(self.regressors[parent])
        knots = np.unique(values[(np.array(quantiles) * len(values)).astype(int)]) if len(values) else values
        knots = knots[(knots > values[:1]) & (knots < values[-1:])]
        return self.parents.take(np.full(len(knots), parent))._replace(knot=knots)

    def straightness(self) -> np.ndarray:
        """By parent, the p-value of a score test for a bend, robust to uneven errors (Wooldridge 1990)."""
        from scipy.special import chdtrc

        p_values = np.ones(len(self.needed))
        for parent in np.flatnonzero(self.needed).tolist():
            if len(knots := self.hinges(parent, TEST_QUANTILES).knot):
                bends = np.maximum(self.regressors[parent] - knots[:, None], 0)
                scores = _residuals(bends, self.regressors) * self.errors
                total = scores.sum(axis=1)
                p_values[parent] = chdtrc(len(knots), total @ solve(scores @ scores.T, total))
        return p_values


def _residuals(columns: np.ndarray, regressors: np.ndarray) -> np.ndarray:
    return columns - solve(regressors @ regressors.T, regressors @ columns.T).T @ regressors


def _knot_quantiles(rows: int) -> np.ndarray:
    """About the cube root of the rows, and closer in the tails, where even quantiles lie far apart."""
    count = int(np.clip(rows ** (1 / 3), 3, 24))
    return (1 - np.cos(np.pi * np.arange(1, count + 1) / (count + 1))) / 2


def _odds_by_kind(structure: Structure) -> np.ndarray:
    """Prior odds by (whether a link is a variable's own, lag). A link is as likely as its kind is common."""

    def counts(links: np.ndarray, own: bool, lags: slice) -> int:
        owns = np.count_nonzero(links.diagonal()[lags])
        return int(owns if own else np.count_nonzero(links[..., lags]) - owns)

    odds = np.ones((2, structure.max_lag + 1))
    for own, lags in (
        (True, slice(1, 2)),
        (True, slice(2, None)),
        (False, slice(1, None)),
        (False, slice(1)),
    ):
        share = (counts(structure.links, own, lags) + 1) / (counts(structure.possible, own, lags) + 2)
        odds[int(own), lags] = min(share / max(1 - share, 0.5), 1)
    return odds


def _log_odds(structure: Structure, by_kind: np.ndarray, terms: Regressors, effect: int) -> np.ndarray:
    at, odds = (terms.cause, effect, terms.lag), by_kind[1 * (terms.cause == effect), terms.lag]
    odds = np.where(structure.certain[at], np.inf, np.maximum(odds, FOUND_ODDS * structure.links[at]))
    return np.log(np.where(np.isnan(terms.knot), odds, KNOT_ODDS))


def _candidates(structure: Structure, sample: CleanRows, fits: list[_ParentFit]) -> list[Regressors]:
    """The possible links outside the graph: where they are many, those most correlated with the errors."""
    effects = [fit.effect for fit in fits]
    links = structure.links[:, effects]
    outside, scores = structure.possible[:, effects] & ~links, np.zeros(links.shape, np.float32)
    if outside.sum(axis=(0, 2)).max() > MOST_CANDIDATES:
        scores = _closeness(sample, fits, structure.max_lag)
        # The lags beside a link are what it is most easily mistaken for.
        beside = np.pad(links, ((0, 0), (0, 0), (1, 1)))
        scores[beside[..., 2:] | beside[..., :-2]] = np.inf
    candidates = []
    for place in range(len(fits)):
        cause, lags = np.nonzero(outside[:, place])
        best = np.sort(np.argsort(-scores[cause, place, lags], kind="stable")[:MOST_CANDIDATES])
        candidates.append(Regressors.straight(cause[best], lags[best]))
    return candidates


def _closeness(sample: CleanRows, fits: list[_ParentFit], max_lag: int) -> np.ndarray:
    """By (cause, fit, lag), how closely the fit's errors follow the cause or its change.

    Errors are near white, and so hide from the level of a slow cause.
    """
    causes = sample.values.astype(np.float32)
    causes[np.isnan(causes)] = 0
    causes -= causes.mean(axis=1, keepdims=True)
    length = causes.shape[1]
    errors = np.zeros((len(fits), length + max_lag + 1), np.float32)
    for row, fit in zip(errors, fits, strict=True):
        row[fit.steps] = fit.errors
    products = np.stack([causes @ errors[:, lag : lag + length].T for lag in range(max_lag + 2)], axis=-1)
    squares, memory = np.vecdot(causes, causes), np.vecdot(causes[:, 1:], causes[:, :-1])
    levels, changes = (np.sqrt(own.clip(1e-30))[:, None, None] for own in (squares, 2 * (squares - memory)))
    return np.maximum(np.abs(products[..., :-1]) / levels, np.abs(np.diff(products)) / changes)


def _inflation(columns: np.ndarray, found: np.ndarray) -> np.ndarray:
    """By term, the Newey-West variance of its coefficient over the ordinary one, where clearly above 1."""
    rows, regressors = columns.shape[1], columns[np.r_[found, False, True]]
    if rows < len(regressors) + SPARE_ROWS:
        return np.ones(len(found))
    parts = _residuals(columns[:-1], regressors)
    parts[:-1][found] = solve(regressors @ regressors.T, np.eye(len(regressors)))[:-1] @ regressors
    width = round(2 * rows ** (1 / 3))
    running = np.cumsum(parts[:-1] * parts[-1], axis=1)
    running -= running[:, -1:] * np.arange(1, rows + 1) / rows
    robust = np.mean((running[:, width:] - running[:, :-width]) ** 2, axis=1) / width
    variances = np.mean(parts**2, axis=1)
    ratio = robust / np.maximum(variances[:-1] * variances[-1], 1e-300)
    # The estimate's own relative variance is 4/3 of width / rows; it is also too low by about width / rows.
    return np.where(ratio > 1 + 2 * np.sqrt(4 / 3 * width / rows), ratio / (1 - width / rows), 1)
