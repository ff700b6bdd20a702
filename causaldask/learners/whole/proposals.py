"""Propose nonlinear terms: those that line up with what a target's model leaves unexplained."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.learners.whole.sample import Sample
from causaldask.learners.whole.search import Model, Prior, search_target, stepwise
from causaldask.learners.whole.terms import CURVES, PRODUCT, RUNNING_MEANS, plain_curves

ROUNDS = 4
PER_ROUND = 6
FEWEST_SAMPLES = 30
FACTORS = 36  # products are sought among this many lagged values per target, so the cost stays near linear
LENIENCY = 0.6  # a proposal needs this share of the penalty that the search will ask
CURVE_VALUES = 2**21  # held at once
FEWEST_SWINGS = 8
SLOW_GAIN = 6.5  # per target, in twice the log-likelihood; chance gives about 3
NOTABLE = 4.0  # a chi-square below which no term is worth pricing


def propose(sample: Sample, prior: Prior, targets: Sequence[int]) -> np.ndarray:
    """Extra terms, found round by round for as long as the targets' models take them up."""
    targets = [target for target in targets if prior.possible[:, target].sum() > 1]
    if not targets or sample.gram.count < FEWEST_SAMPLES:
        return sample.terms.extras
    scanner = _Scanner(sample, prior)
    models = {target: search_target(sample.gram, sample.terms, prior, target) for target in targets}
    changed = models
    for _ in range(ROUNDS):
        offers = scanner.offers(sample, changed)
        known = set(map(tuple, sample.terms.extras))
        fresh = sorted({tuple(row) for offer in offers.values() for row in offer} - known)
        sample = sample.extended(np.array(fresh, int).reshape(-1, 3))
        refits = {t: search_target(sample.gram, sample.terms, prior, t) for t in offers if len(offers[t])}
        changed = {t: model for t, model in refits.items() if set(model.columns) != set(models[t].columns)}
        models = models | changed
        if not changed:
            break
    used = np.unique(np.concatenate([model.columns for model in models.values()]))
    taken = sample.terms.rows[used[used >= sample.terms.linear]]
    return np.vstack([taken, _running_means(sample, prior, models)])


def _running_means(sample: Sample, prior: Prior, models: dict[int, Model]) -> np.ndarray:
    """The targets' running means, if they make the models plainly better.

    They are kept out otherwise, since a slow cause's mean could take the place of its link.
    """
    size = sample.terms.variables
    means = np.array([(size + target, size + target, shape) for target in models for shape in RUNNING_MEANS])
    if sample.gram.count < FEWEST_SWINGS * -min(RUNNING_MEANS):
        return means[:0]
    sample, gain = sample.extended(means), 0.0
    for target, model in models.items():
        penalties, start = prior.penalties(sample.terms, target), list(model.columns[1:])
        gain += model.cost - stepwise(sample.gram, target, penalties, list(model.columns[:1]), start).cost
    return means if gain > SLOW_GAIN * (len(models) + 1.5) else means[:0]


class _Scanner:
    """Scores every curve, and the likeliest products, against errors. Single precision is enough for that."""

    def __init__(self, sample: Sample, prior: Prior) -> None:
        self.terms, self.prior, self.sampled = sample.terms, prior, sample.sampled
        size, self.values = self.terms.variables, sample.values.astype(np.float32)
        self.past = sample.lagged[size : size * self.terms.depth].astype(np.float32)
        self.sizes = np.abs(self.past) if len(self.past) > FACTORS else self.past[:, :0]
        self.size_spread = np.maximum(self.sizes.std(axis=1), 1e-9) if self.sizes.size else np.ones(0)

    def offers(self, sample: Sample, models: dict[int, Model]) -> dict[int, np.ndarray]:
        errors = np.stack([_errors(sample, target, model) for target, model in models.items()])
        errors = (errors / np.maximum(errors.std(axis=1, keepdims=True), 1e-30)).astype(np.float32)
        curve_scores, volatility, offers = self._curve_scores(errors), self._volatility(errors), {}
        for index, (target, model) in enumerate(models.items()):
            lag, cause, shape = np.nonzero(curve_scores[index] > NOTABLE)
            columns = (lag + 1) * self.terms.variables + cause
            parents = sample.terms.rows[model.columns, :2]
            products, product_scores = self._products(target, parents, errors[index], volatility[index])
            rows = np.vstack([np.column_stack([columns, columns, shape]), products])
            scores = np.concatenate([curve_scores[index, lag, cause, shape], product_scores])
            margin = scores - LENIENCY * self.prior.penalties(self.terms, target, rows)
            best = np.argsort(-margin, kind="stable")[:PER_ROUND]
            offers[target] = rows[best[margin[best] > 0]]
        return offers

    def _curve_scores(self, errors: np.ndarray) -> np.ndarray:
        """By (target, lag from 1, variable, curve). The errors are moved back, and the curves stay."""
        terms = self.terms
        by_lag = np.zeros((len(errors), terms.max_lag, self.values.shape[1]), np.float32)
        for lag in range(1, terms.depth):
            by_lag[:, lag - 1, terms.depth - lag + np.flatnonzero(self.sampled)] = errors
        moved, mixtures = by_lag.reshape(-1, by_lag.shape[2]), terms.curves.astype(np.float32)
        squared, scores, step = moved**2, [], max(CURVE_VALUES // CURVES // moved.shape[1], 4)
        for some in (range(at, min(at + step, terms.variables)) for at in range(0, terms.variables, step)):
            curves = np.vstack([mixtures[v] @ plain_curves(self.values[v]) for v in some])
            scores.append(_self_normalised(moved @ curves.T, squared @ np.square(curves, out=curves).T))
        return np.hstack(scores).reshape(len(errors), terms.max_lag, terms.variables, CURVES)

    def _volatility(self, errors: np.ndarray) -> np.ndarray:
        """How much larger the errors are when a value is large, as for each factor of a missed product."""
        if not self.sizes.size:
            return np.zeros((len(errors), len(self.past)))
        misses = np.abs(errors)
        return (misses - misses.mean(axis=1, keepdims=True)) @ self.sizes.T / self.size_spread

    def _products(
        self, target: int, parents: np.ndarray, errors: np.ndarray, merit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Notable products and their scores. The target's parents are always among the factors."""
        columns = self.terms.variables + np.arange(len(self.past))
        merit = np.where(np.isin(columns, parents), np.inf, merit)
        possible = np.flatnonzero(self.prior.possible[columns % self.terms.variables, target])
        factors = np.sort(possible[np.argsort(-merit[possible], kind="stable")[:FACTORS]])
        values = self.past[factors]
        weighted = values * errors
        sums = weighted @ values.T
        scores = _self_normalised(sums, np.square(weighted, out=weighted) @ np.square(values, out=values).T)
        first, second = np.nonzero(np.triu(scores > NOTABLE, 1))
        rows = [columns[factors[first]], columns[factors[second]], np.full(len(first), PRODUCT)]
        return np.column_stack(rows), scores[first, second]


def _errors(sample: Sample, target: int, model: Model) -> np.ndarray:
    """Zero where the target or one of its terms is missing."""
    columns = np.r_[target, model.columns]
    errors = np.r_[1, -model.slopes] @ sample.columns(columns)
    complete = sample.complete(columns)
    return errors if complete is None else errors * complete


def _self_normalised(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """A chi-square that no single outlier can raise above one."""
    return sums**2 / np.maximum(squares, 1e-20)
