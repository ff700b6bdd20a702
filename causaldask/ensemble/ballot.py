"""Asking a learner of the public protocol about one partition."""

from __future__ import annotations

import inspect
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from dask.tokenize import tokenize
from scipy.special import gammaincc

from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.store import digest
from causaldask.learners.base import Evidence, Learner, Partition, Untestable


@dataclass(frozen=True)
class Ballot:
    """A learner's evidence from one partition, over all variables, with nothing left optional.

    error: its cross-validated forecast error there, or NaN. reason: why it abstains on every pair.
    """

    links: np.ndarray
    strength: np.ndarray
    p_value: np.ndarray
    pair_p_value: np.ndarray
    tested: np.ndarray
    error: float = np.nan
    reason: str = ""

    @classmethod
    def blank(cls, shape: tuple[int, ...], reason: str = "") -> Ballot:
        pair = shape[:2]
        strength, p_value, pair_p_value = (np.full(size, np.nan) for size in (shape, shape, pair))
        return cls(
            np.zeros(shape, bool), strength, p_value, pair_p_value, np.zeros(pair, bool), reason=reason
        )

    @classmethod
    def of(cls, evidence: Evidence, usable: np.ndarray, allowed: np.ndarray) -> Ballot:
        """From evidence on the `usable` variables alone. Links that are not `allowed` are struck out."""
        if not isinstance(evidence, Evidence) or evidence.links is None:
            raise InputError(f"a learner must return Evidence with links, not {type(evidence).__name__}")
        ballot, among = cls.blank(allowed.shape), np.ix_(usable, usable)
        ballot.tested[among] = True
        for name in ("links", "strength", "p_value", "pair_p_value", "tested"):
            if (given := getattr(evidence, name)) is None:
                continue
            expected = (int(usable.sum()),) * 2 + getattr(ballot, name).shape[2:]
            if np.shape(given) != expected:
                raise InputError(f"a learner returned {name} of shape {np.shape(given)}, not {expected}")
            getattr(ballot, name)[among] = given
        ballot.tested[~allowed.any(axis=2)] = False
        struck = ~(allowed & ballot.tested[..., None])
        ballot.links[struck], ballot.strength[struck], ballot.p_value[struck] = False, np.nan, np.nan
        if evidence.pair_p_value is None:
            ballot.pair_p_value[:] = np.fmin.reduce(ballot.p_value, axis=2)
        ballot.pair_p_value[~ballot.tested] = np.nan
        return ballot


@dataclass(frozen=True)
class Total:
    """A sum over partitions, and how many had a number to add."""

    sum: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Total:
        known = ~np.isnan(values)
        return cls(np.where(known, values, 0), known.astype(np.int32))

    def __add__(self, other: Total) -> Total:
        return Total(self.sum + other.sum, self.count + other.count)

    def fisher(self) -> np.ndarray:
        """Of a total of -log p: the p-value by Fisher's method."""
        p_value = np.where(self.count > 0, np.exp(-self.sum), np.nan)
        several = self.count > 1
        p_value[several] = gammaincc(self.count[several], self.sum[several])
        return p_value


def partition_of(
    values: np.ndarray,
    max_lag: int,
    question: Question,
    place: object,
    allowed: np.ndarray,
    in_season: np.ndarray | None,
) -> Partition:
    """Its seed follows its `place` in the series, never the worker."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    seed = int(digest(question.seed, place), 16) % 2**32
    return Partition(values, max_lag, question.assumptions.alpha, seed, allowed, in_season)


def ask(learner: Learner, partition: Partition, usable: np.ndarray, allowed: np.ndarray, job: str) -> Ballot:
    """`partition` holds the `usable` variables only. `allowed` is for all of them."""
    if usable.sum() < 2 or not len(partition.values):
        return Ballot.blank(allowed.shape, "fewer than two variables are usable")
    try:
        return Ballot.of(learner.learn(partition), usable, allowed)
    except Untestable as reason:
        return Ballot.blank(allowed.shape, str(reason) or "it gave no reason")
    except Exception as error:
        error.add_note(f"This came from the {job}.")
        raise


def identity(learner: Learner) -> str:
    """Its settings and its code, so that an edited learner never meets the ballots of its former self."""
    source = ""
    with suppress(OSError, TypeError):
        source = inspect.getsource(inspect.getmodule(type(learner)) or type(learner))
    return digest(tokenize(learner), source)
