"""Propose terms beyond the lagged values: those that line up with what a target's model leaves
unexplained.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.delays import DelayScanner
from causaldask.learners.pooled.prices import PriceList
from causaldask.learners.pooled.sample import Sample, centred
from causaldask.learners.pooled.screens import Screens, scores, unit_variance
from causaldask.learners.pooled.search import is_smooth, search
from causaldask.learners.pooled.stretch import against_lags
from causaldask.learners.pooled.terms import BACKGROUND, CURVES, NO_TERMS, PRODUCT, plain_curves
from causaldask.stats.order import largest
from causaldask.stats.stepwise import DenseGram, Selection, stepwise

ROUNDS = 4
PER_ROUND = 6
TOLERANCE_ROWS = 512
# The lagged values whose curves and products are scored for one target, fewer as the values to scan grow.
SHORTLIST, SHORTEST_LIST, SCANNED_VALUES = 36, 8, 2**25


def propose(
    sample: Sample, targets: range, screens: Screens, mutual: np.ndarray, assumptions: LinkAssumptions
) -> dict[int, np.ndarray]:
    """Each target's terms on the sample, found round by round for as long as its model takes new ones."""
    sample = sample.extended(_background(sample, targets, screens, mutual, assumptions))
    scanner, prices = _Scanner(sample, targets, screens, assumptions), PriceList(assumptions, sample.terms)
    smooth = [target for target in targets if is_smooth(sample.gram, sample.terms, target)]
    for group, markov in ((smooth, True), (targets, False)):
        models = {t: search(sample.gram_for, prices, t, markov)[0] for t in group}
        changed = {target: model for target, model in models.items() if assumptions.wanted[target]}
        for _ in range(ROUNDS):
            if not changed or sample.gram.count < constants.FEWEST_ROWS:
                break
            offers = scanner.offers(sample, changed)
            fresh = {tuple(row) for offer in offers.values() for row in offer} - set(
                map(tuple, sample.terms.extras)
            )
            sample = sample.extended(np.array(sorted(fresh), int).reshape(-1, 3))
            prices = PriceList(assumptions, sample.terms) if fresh else prices
            refits = {t: search(sample.gram_for, prices, t, markov)[0] for t in offers}
            changed = {
                t: model for t, model in refits.items() if set(model.columns) != set(models[t].columns)
            }
            models |= changed
    return {target: sample.terms.rows[model.columns] for target, model in models.items()}


def _background(
    sample: Sample, targets: range, screens: Screens, mutual: np.ndarray, assumptions: LinkAssumptions
) -> np.ndarray:
    """The running means of the variables that share slow swings with the targets, unless links
    explain those.
    """
    size, shared = sample.terms.variables, mutual[targets].T
    # Chance makes one linked pair in twenty mutual, and one other in 400. A driver reaches three pairs or
    # more.
    if np.count_nonzero(mutual) / 2 < min(3, size - 1) + size**2 / 100 - 1 / 2 or not shared.any():
        return NO_TERMS
    prices = PriceList(assumptions, sample.terms)
    models = {t: search(sample.gram_for, prices, t)[0] for t in targets}
    errors = np.array(
        [unit_variance(sample.errors(t, model.columns, model.slopes)) for t, model in models.items()]
    )
    if scores(screens.slow_means, errors)[shared].mean() < constants.NOTABLE / 2:
        return NO_TERMS
    slow = np.union1d(np.flatnonzero(shared.any(axis=1)), np.array(targets)[shared.any(axis=0)])
    rows = [(size + v, steps * size + v, BACKGROUND) for v in slow for steps in constants.BACKGROUND_STEPS]
    return np.array(rows, int).reshape(-1, 3)


class _Scanner:
    """Scores candidate terms against errors."""

    def __init__(
        self, sample: Sample, targets: range, screens: Screens, assumptions: LinkAssumptions
    ) -> None:
        terms, values = sample.terms, sample.stretch.values
        self.terms, self.screens, self.assumptions = terms, screens, assumptions
        self.same_step_curves = screens.same_step_curves(sample, targets)
        self.delays = (
            DelayScanner(terms, screens.innovations) if terms.longest_lag > constants.USUAL_LAG else None
        )
        time = sample.stretch.time[terms.depth :]
        self.waves = np.array([terms.wave(k, time) for k in range(len(terms.waves))], np.float32).reshape(
            -1, len(time)
        )
        self.listed = int(np.clip(SCANNED_VALUES // values.size, SHORTEST_LIST, SHORTLIST))
        self.curves = cache(
            lambda v: terms.curves[v].astype(np.float32) @ plain_curves(values[v].astype(np.float32))
        )

    def offers(self, sample: Sample, models: dict[int, Selection]) -> dict[int, np.ndarray]:
        errors = np.array([unit_variance(sample.errors(t, m.columns, m.slopes)) for t, m in models.items()])
        merits, offers = self._merits(sample, errors), {}
        for (target, model), own, merit in zip(models.items(), errors, merits, strict=True):
            columns = self._shortlist(target, sample.terms.rows[model.columns, :2], merit)
            scans = [self._curves(target, columns, own), *self._products(sample, model, columns, own)]
            scans += [self.delays.offers(own)] if self.delays else []
            rows, chi_squares = (np.concatenate(part) for part in zip(*scans, strict=True))
            rows, chi_squares = rows[notable := chi_squares > constants.NOTABLE], chi_squares[notable]
            margin = chi_squares - constants.LENIENCY * PriceList(self.assumptions, self.terms, rows).into(
                target
            )
            best = np.argsort(-margin, kind="stable")[:PER_ROUND]
            rows = rows[best[margin[best] > 0]]
            if len(rows) and _would_take(sample, self.assumptions, target, model, rows):
                offers[target] = rows
        return offers

    def _merits(self, sample: Sample, errors: np.ndarray) -> np.ndarray:
        """By (target, lagged value): how far the errors, or their size, follow the size of that value.

        The size of the errors gives away a missed product, or a link that varies.
        """
        terms = self.terms
        if terms.variables * terms.max_lag <= self.listed:
            return np.zeros((len(errors), terms.variables * terms.max_lag))
        sizes = np.abs(errors)
        sizes -= (errors != 0) * (sizes.sum(axis=1) / np.count_nonzero(errors, axis=1).clip(1))[
            :, None
        ].astype(np.float32)
        both = np.vstack([errors, [unit_variance(size) for size in sizes]])
        products = against_lags(both, self.screens.even, range(1, terms.depth)).reshape(2, len(errors), -1)
        return np.maximum(np.abs(products[0]), products[1])

    def _shortlist(self, target: int, parents: np.ndarray, merit: np.ndarray) -> np.ndarray:
        columns = self.terms.variables + np.arange(len(merit))
        merit[
            parents[(parents >= self.terms.variables) & (parents <= columns[-1:].sum())]
            - self.terms.variables
        ] = np.inf
        possible = np.flatnonzero(self.assumptions.usable(target, self.terms.depth)[1:])
        return np.sort(columns[possible[largest(merit[possible], self.listed)]])

    def _curves(self, target: int, columns: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = np.append(self.same_step_curves[target], columns)
        chi_squares, squares = np.empty((len(columns), CURVES)), np.square(errors)
        for index, (lag, cause) in enumerate(zip(*np.divmod(columns, self.terms.variables), strict=True)):
            curves = self.curves(cause)[:, self.terms.depth - lag :][:, : len(errors)]
            chi_squares[index] = (curves @ errors) ** 2 / np.maximum(np.square(curves) @ squares, 1e-20)
        repeated = np.repeat(columns, CURVES)
        return np.column_stack(
            [repeated, repeated, np.tile(np.arange(CURVES), len(columns))]
        ), chi_squares.ravel()

    def _products(
        self, sample: Sample, model: Selection, columns: np.ndarray, errors: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Of two lagged values, and of one with a wave."""
        values = sample.columns(columns).astype(np.float32)
        chi_squares = scores(values * errors, np.vstack([values, self.waves]))
        chi_squares[:, : len(columns)] /= _tolerance(sample.columns(model.columns), values, errors)
        first, second = np.triu_indices(len(columns), 1)
        value, wave = np.indices((len(columns), len(self.waves))).reshape(2, -1)
        return [
            (
                np.column_stack([columns[first], columns[second], np.full(len(first), PRODUCT)]),
                chi_squares[first, second],
            ),
            (
                np.column_stack([columns[value], columns[value], CURVES + wave]),
                chi_squares[value, len(columns) + wave],
            ),
        ]


def _would_take(
    sample: Sample, assumptions: LinkAssumptions, target: int, model: Selection, rows: np.ndarray
) -> bool:
    """Whether a search among just these terms and the model's takes one. To give a term its place in the
    Gram costs a product with every column, and most that are offered fail."""
    terms, taken = sample.terms, len(model.columns)
    values = np.vstack(
        [sample.columns(np.append(target, model.columns)), terms.columns(sample.stretch, rows)]
    )
    values = centred(values, observed := sample.observed(target))
    gram = DenseGram(values @ values.T, int(np.count_nonzero(observed)))
    prices = PriceList(assumptions, terms, np.vstack([terms.rows[[target, *model.columns]], rows])).into(
        target
    )
    prices[1 + taken :] *= constants.TRIAL_LENIENCY
    return bool((stepwise(gram, 0, prices, len(values), start=range(1, 1 + taken)).columns > taken).any())


def _tolerance(chosen: np.ndarray, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """For each product of two values, the share of its variance that the chosen terms leave."""
    steps = np.flatnonzero(errors)[:: len(errors) // TOLERANCE_ROWS + 1]
    basis = np.linalg.qr(np.vstack([np.ones(len(steps)), chosen[:, steps]]).T)[0].T.astype(np.float32)
    values = values[:, steps]
    explained = np.square((basis[:, None] * values) @ values.T).sum(axis=0)
    return (1 - explained / np.maximum(np.square(values) @ np.square(values).T, 1e-20)).clip(0.01)
