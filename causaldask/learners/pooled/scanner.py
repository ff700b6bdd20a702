"""Score candidate terms by how they line up with what a target's model leaves unexplained."""

from __future__ import annotations

from functools import cache

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.assumptions import LinkAssumptions
from causaldask.learners.pooled.delays import DelayScanner
from causaldask.learners.pooled.prices import PriceList
from causaldask.learners.pooled.sample import Sample, centred
from causaldask.learners.pooled.screens import Screens, scores, unit_variance
from causaldask.learners.pooled.stretch import against_lags
from causaldask.learners.pooled.terms import CURVES, PRODUCT, plain_curves
from causaldask.stats.order import largest
from causaldask.stats.stepwise import DenseGram, Selection, stepwise

PER_ROUND = 6
TOLERANCE_ROWS = 512
# The lagged values whose curves and products are scored for one target, fewer as the values to scan grow.
SHORTLIST, SHORTEST_LIST, SCANNED_VALUES = 36, 8, 2**25


class Scanner:
    """Offers each target the curves, products, waves and delays that its model would take."""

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
            prices = PriceList(self.assumptions, self.terms, rows).into(target)
            margin = chi_squares - constants.LENIENCY * prices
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
        size = self.terms.variables
        merit[parents[(parents >= size) & (parents < size + len(merit))] - size] = np.inf
        possible = np.flatnonzero(self.assumptions.usable(target, self.terms.depth)[1:])
        return size + np.sort(possible[largest(merit[possible], self.listed)])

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
    """Whether a search among just these terms and the model's takes one.

    A term's place in the Gram costs a product with every column, and most that are offered fail.
    """
    terms, taken = sample.terms, len(model.columns)
    with_target, observed = np.append(target, model.columns), sample.observed(target)
    values = centred(np.vstack([sample.columns(with_target), terms.columns(sample.stretch, rows)]), observed)
    gram = DenseGram(values @ values.T, int(np.count_nonzero(observed)))
    prices = PriceList(assumptions, terms, np.vstack([terms.rows[with_target], rows])).into(target)
    prices[1 + taken :] *= constants.TRIAL_LENIENCY
    return bool((stepwise(gram, 0, prices, len(values), start=range(1, 1 + taken)).columns > taken).any())


def _tolerance(chosen: np.ndarray, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """For each product of two values, the share of its variance that the chosen terms leave."""
    steps = np.flatnonzero(errors)[:: len(errors) // TOLERANCE_ROWS + 1]
    basis = np.linalg.qr(np.vstack([np.ones(len(steps)), chosen[:, steps]]).T)[0].T.astype(np.float32)
    values = values[:, steps]
    explained = np.square((basis[:, None] * values) @ values.T).sum(axis=0)
    return (1 - explained / np.maximum(np.square(values) @ np.square(values).T, 1e-20)).clip(0.01)
