"""The nonparametric learner: boosted trees, for what the terms cannot express."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc, ndtr

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.models import Model
from causaldask.learners.pooled.opinion import Claim, Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.sample import Sample, centred
from causaldask.learners.pooled.stretch import against_lags
from causaldask.learners.pooled.terms import price
from causaldask.stats.least_squares import Regression

FEATURES, MOST_ROWS = 16, 8192
MOST_COMBINED = 36  # lagged values, among which every three are tried together
MOST_VALUES = 2**21  # of a sample on which every target is looked at; in a larger one, only those with curves
FINE, COARSE = 24, 3  # bins of one value, and of each of three
FEWEST_ROWS = 16 * COARSE**3  # sixteen to a cell


@dataclass(frozen=True)
class BoostedTrees:
    """Fits trees to the errors of the sparse model, where binning shows that something is left in them.

    A cause is tested on held-out rows: how much worse do the trees predict once the part of its values that
    the other values do not explain is shuffled (Tansey et al. 2022)? It abstains on the pairs that it does
    not find, since the sparse model has already taken their effect out.
    """

    seed: int = 0
    name: ClassVar[str] = "trees"
    nonlinear: ClassVar[bool] = True

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        return dispatch.by_target(f"learn-{self.name}", self._judge, baseline, join=Opinion.joined)

    def _judge(self, record: Record, targets: range, baseline: Baseline) -> Opinion:
        sample, size, evidence, claims = record.sample, record.terms.variables, {}, {}
        tests, models = Tests.blank(size, len(targets)), _worth_a_look(record, targets, baseline)
        for model, columns in zip(models, _features(record, models) if models else (), strict=True):
            rows = np.flatnonzero(model.errors)[:MOST_ROWS]
            values, errors = sample.columns(columns).take(rows, axis=1), model.errors[rows].astype(float)
            if len(rows) < FEWEST_ROWS or _leftover(values, errors) >= constants.LEFTOVER_LEVEL / size:
                continue
            if found := self._test_causes(model.target, *np.divmod(columns, size), values.T, errors):
                evidence[model.target], links = found
                for cause, (p_value, claim) in links.items():
                    at = cause, model.target - targets.start
                    tests.p_value[at], tests.size[at], claims[cause, model.target] = (
                        p_value,
                        claim.strength,
                        claim,
                    )
        findings = {"evidence": evidence, "claims": claims, "beyond_linear": frozenset(claims)}
        return Opinion.of(record, baseline, targets, tests, None, **findings)

    def _test_causes(
        self, target: int, lags: np.ndarray, causes: np.ndarray, values: np.ndarray, errors: np.ndarray
    ) -> tuple[float, dict[int, tuple[float, Claim]]] | None:
        """If the trees predict the errors: their log Bayes factor, and by cause, a p-value and a claim."""
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        folds, rng = np.array_split(np.arange(len(errors)), 2), np.random.default_rng(self.seed)
        with threadpool_limits(1, "openmp"):
            settings = {
                "max_iter": 40,
                "learning_rate": 0.25,
                "max_leaf_nodes": 12,
                "max_bins": 63,
                "early_stopping": False,
            }
            fits = [
                HistGradientBoostingRegressor(**settings).fit(values[rows], errors[rows])
                for rows in folds[::-1]
            ]

            def losses(x: np.ndarray) -> np.ndarray:
                return (
                    errors - np.concatenate([f.predict(x[rows]) for f, rows in zip(fits, folds, strict=True)])
                ) ** 2

            held_out = losses(values)
            if (gain := _t_value(errors**2 - held_out)) ** 2 < constants.PLAINLY or gain < 0:
                return None
            links = {}
            for cause in np.setdiff1d(causes, target).tolist():
                rise = losses(_shuffled(values, causes == cause, rng)) - held_out
                if (t_value := _t_value(rise)) > 0 and t_value**2 > constants.PLAINLY:
                    own = np.flatnonzero(causes == cause)
                    by_lag = [losses(_shuffled(values, np.arange(len(causes)) == k, rng)).sum() for k in own]
                    lag, strength = (
                        int(lags[own[np.argmax(by_lag)]]),
                        np.sqrt(rise.mean() / (rise + held_out).mean()),
                    )
                    links[cause] = ndtr(-t_value), Claim(lag, strength, on_variance=False)
        return gain**2 / 2, links


def _worth_a_look(record: Record, targets: range, baseline: Baseline) -> list[Model]:
    if not record.terms.max_lag or record.sample.gram.count < FEWEST_ROWS:
        return []
    models = [baseline.models[t] for t in targets if t in baseline.models and record.assumptions.wanted[t]]
    is_small = record.sample.stretch.values.size <= MOST_VALUES
    return [model for model in models if is_small or (model.columns >= record.terms.linear).any()]


def _features(record: Record, models: list[Model]) -> list[np.ndarray]:
    """For each model, the lagged values with whose size that of its errors moves most; and its own."""
    sample, terms, chosen = record.sample, record.terms, []
    sizes = np.vstack([centred(np.abs(model.errors)[None], model.errors != 0) for model in models])
    merits = against_lags(sizes, sample.levels_and_sizes[1], range(1, terms.depth))
    columns = terms.variables + np.arange(terms.variables * terms.max_lag)
    for model, merit in zip(models, merits.reshape(len(models), -1), strict=True):
        possible = np.flatnonzero(record.assumptions.usable(model.target, terms.depth)[1:])
        ranked = columns[possible[np.argsort(-merit[possible], kind="stable")]]
        parents = ranked[np.isin(ranked, terms.rows[model.columns, :2])]
        # Three values that act only together hide from a greedy split among many, so those get the trees
        # alone.
        three = _sign_triple(sample, ranked, model.errors) if len(ranked) <= MOST_COMBINED else []
        chosen.append(
            np.array(three or list(dict.fromkeys([*ranked[:4], *parents, *ranked[:FEATURES]]))[:FEATURES])
        )
    return chosen


def _sign_triple(sample: Sample, columns: np.ndarray, errors: np.ndarray) -> list[int]:
    """The three lagged values whose signs, multiplied, best follow the errors; none unless beyond doubt."""
    rows = np.flatnonzero(errors)[: MOST_ROWS // 4]
    signs, errors = np.sign(sample.columns(columns)[:, rows]).astype(np.float32), errors[rows]
    first, second = np.triu_indices(len(columns), 1)
    products = np.square((signs[first] * signs[second]) @ (signs * errors).T) * (
        np.arange(len(columns)) > second[:, None]
    )
    if not products.max(initial=0) > price(constants.BEYOND_DOUBT) * (errors @ errors):
        return []
    pair, third = np.unravel_index(np.argmax(products), products.shape)
    return columns[[first[pair], second[pair], third]].tolist()


def _leftover(values: np.ndarray, errors: np.ndarray) -> float:
    """The p-value that the errors have one mean in fine bins of each value, and in cells of the first few."""
    ranks = np.empty(values.shape, int)
    np.put_along_axis(ranks, np.argsort(values, axis=1), np.arange(len(errors)), axis=1)
    cells = [
        COARSE ** np.arange(3) @ (three * COARSE // len(errors))
        for three in map(np.array, combinations(ranks[:4], 3))
    ]
    chances, squares = [], errors**2
    for bins in (*(ranks * FINE // len(errors)), *cells):
        sums, power = np.bincount(bins, errors), np.bincount(bins, squares)
        chances.append(chdtrc(np.count_nonzero(power), np.sum(sums**2 / power.clip(1e-300))))
    return min(chances) * len(chances)


def _shuffled(values: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    others, shuffled = np.column_stack([np.ones(len(values)), values[:, ~chosen]]), values.copy()
    expected = others @ Regression.of_rows(others, values[:, chosen]).coefficients
    shuffled[:, chosen] = expected + rng.permutation(values[:, chosen] - expected)
    return shuffled


def _t_value(differences: np.ndarray) -> float:
    return float(differences.sum() / np.sqrt(max(differences @ differences, 1e-300)))
