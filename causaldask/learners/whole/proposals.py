"""Propose nonlinear terms: those that line up with what a target's model leaves unexplained."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.learners.whole.search import Model, Prior, search_target
from causaldask.learners.whole.tables import Sample
from causaldask.learners.whole.terms import CURVES, PRODUCT, plain_curves

ROUNDS = 4
FEWEST_SAMPLES = 30
PER_ROUND = 6
FACTORS = 36  # products are sought among this many lagged values per target, so the cost stays near linear
LENIENCY = 0.6  # a proposal needs this share of the penalty that the search will ask


def propose(sample: Sample, prior: Prior, targets: Sequence[int], thorough: bool = False) -> np.ndarray:
    """Extra terms, found round by round for as long as the targets' models take them up.

    `thorough` is for a sample of a longer series, in which fainter terms will count.
    """
    terms = sample.terms
    targets = [target for target in targets if prior.possible[:, target].sum() > 1]
    past = slice(terms.variables, terms.variables * terms.depth)
    lagged = (sample.lagged[past] + sample.means[past]).astype(np.float32)
    models = {target: search_target(sample.gram, terms, prior, target) for target in targets}
    for _ in range(ROUNDS if sample.gram.count >= FEWEST_SAMPLES else 0):
        if not models:
            break
        errors = np.stack([residual(sample, target, model) for target, model in models.items()])
        errors = (errors / np.maximum(errors.std(axis=1, keepdims=True), 1e-30)).astype(np.float32)
        curve_scores, volatility = _curve_scores(sample, errors), _volatility(lagged, errors)
        offers = [
            _best(
                sample,
                prior,
                target,
                thorough,
                curve_scores[..., i],
                *_products(sample, prior, target, model, lagged, errors[i], volatility[:, i]),
            )
            for i, (target, model) in enumerate(models.items())
        ]
        fresh = sorted(set(map(tuple, np.vstack(offers))) - set(map(tuple, sample.terms.extras)))
        sample = sample.extended(np.array(fresh, int).reshape(-1, 3))
        refits = {
            target: search_target(sample.gram, sample.terms, prior, target)
            for target, offer in zip(models, offers, strict=True)
            if len(offer)
        }
        models = {t: model for t, model in refits.items() if set(model.columns) != set(models[t].columns)}
    return sample.terms.extras


def residual(sample: Sample, target: int, model: Model) -> np.ndarray:
    """Zero where the target or one of its terms is missing."""
    columns = np.r_[target, model.columns]
    errors = np.r_[1, -model.slopes] @ sample.columns(columns)
    complete = sample.complete(columns)
    return errors if complete is None else errors * complete


def _self_normalised(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """A chi-square that no single outlier can raise above one."""
    return sums**2 / np.maximum(squares, 1e-20)


def _curve_scores(sample: Sample, errors: np.ndarray) -> np.ndarray:
    """By (linear column from lag 1, curve, target)."""
    terms, squared = sample.terms, errors**2
    scores = np.empty((terms.variables * terms.max_lag, CURVES, len(errors)), np.float32)
    step = max(2**16 // errors.shape[1], 1)
    for start in range(0, len(scores), step):
        columns = terms.variables + np.arange(start, min(start + step, len(scores)))
        plain = plain_curves((sample.lagged[columns] + sample.means[columns]).astype(np.float32))
        curves = terms.curves[columns % terms.variables].astype(np.float32) @ plain.swapaxes(0, 1)
        curves = curves.reshape(-1, errors.shape[1])
        chi = _self_normalised(curves @ errors.T, curves**2 @ squared.T)
        scores[start : start + step] = chi.reshape(len(columns), CURVES, -1)
    return scores


def _volatility(lagged: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """How much larger the errors are when a value is large, as for each factor of a missed product."""
    if len(lagged) <= FACTORS:
        return np.zeros((len(lagged), len(errors)))
    sizes, misses = np.abs(lagged), np.abs(errors)
    return (
        sizes @ (misses - misses.mean(axis=1, keepdims=True)).T / np.maximum(sizes.std(axis=1), 1e-9)[:, None]
    )


def _products(
    sample: Sample,
    prior: Prior,
    target: int,
    model: Model,
    lagged: np.ndarray,
    errors: np.ndarray,
    merit: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Candidate products and their scores."""
    terms = sample.terms
    columns = terms.variables + np.arange(len(lagged))
    merit = np.where(np.isin(columns, terms.rows[model.columns, :2]), np.inf, merit)
    possible = np.flatnonzero(prior.possible[columns % terms.variables, target])
    factors = np.sort(possible[np.argsort(-merit[possible], kind="stable")[:FACTORS]])
    values = lagged[factors]
    weighted = values * errors
    scores = _self_normalised(weighted @ values.T, weighted**2 @ (values**2).T)
    first, second = np.triu_indices(len(factors), 1)
    rows = np.column_stack([columns[factors[first]], columns[factors[second]], np.full(len(first), PRODUCT)])
    return rows, scores[first, second]


def _best(
    sample: Sample,
    prior: Prior,
    target: int,
    thorough: bool,
    curve_scores: np.ndarray,
    products: np.ndarray,
    product_scores: np.ndarray,
) -> np.ndarray:
    notable = 4
    column, shape = np.nonzero(curve_scores > notable)
    curves = np.column_stack([column, column, shape]) + sample.terms.variables * np.array([1, 1, 0])
    rows = np.vstack([curves, products[product_scores > notable]])
    scores = np.concatenate([curve_scores[column, shape], product_scores[product_scores > notable]])
    margin = scores - LENIENCY / (1 + thorough / 2) * prior.penalties(sample.terms, target, rows)
    best = np.argsort(-margin, kind="stable")[:PER_ROUND]
    return rows[best[margin[best] > 0]]
