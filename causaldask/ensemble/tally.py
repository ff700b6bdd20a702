"""One learner's ballots, and their running count over partitions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.ensemble.findings import as_votes, at_lag, directed
from causaldask.errors import InputError
from causaldask.learners.base import Evidence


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


@dataclass(frozen=True)
class Tally:
    """Votes, strengths and errors by partition; the evidence per lag summed over partitions."""

    partitions: np.ndarray
    votes: np.ndarray
    strengths: np.ndarray
    errors: np.ndarray
    reasons: dict[int, str]
    links: Total
    strength: Total
    surprise: Total
    pair_surprise: Total

    @classmethod
    def of(cls, partition: int, ballot: Ballot) -> Tally:
        in_favour = directed(ballot.links).max(axis=2)
        strongest = np.argmax(np.nan_to_num(np.abs(ballot.strength), nan=-1) + 3 * ballot.links, axis=2)
        return cls(
            partitions=np.array([partition]),
            votes=as_votes(in_favour, ballot.tested)[None],
            strengths=at_lag(ballot.strength, strongest).astype(np.float32)[None],
            errors=np.array([ballot.error]),
            reasons={partition: ballot.reason} if ballot.reason else {},
            links=Total.of(np.where(ballot.tested[..., None], ballot.links, np.nan)),
            strength=Total.of(ballot.strength),
            surprise=Total.of(_surprise(ballot.p_value)),
            pair_surprise=Total.of(_surprise(ballot.pair_p_value)),
        )

    def __add__(self, other: Tally) -> Tally:
        order = np.argsort(np.concatenate([self.partitions, other.partitions]), kind="stable")
        stacked = {
            name: np.concatenate([getattr(self, name), getattr(other, name)])[order]
            for name in ("partitions", "votes", "strengths", "errors")
        }
        return Tally(
            **stacked,
            reasons=self.reasons | other.reasons,
            links=self.links + other.links,
            strength=self.strength + other.strength,
            surprise=self.surprise + other.surprise,
            pair_surprise=self.pair_surprise + other.pair_surprise,
        )


def _surprise(p_value: np.ndarray) -> np.ndarray:
    """What Fisher's method adds up."""
    return -np.log(np.maximum(p_value, np.finfo(float).tiny))
