"""The pairs of variables whose evidence is kept. Among very many variables, those are few of all."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Pair = tuple[int, int]  # cause, effect


@dataclass(frozen=True)
class Pairs:
    """Rising `numbers`, each cause * size + effect. They hold each reverse, and the diagonal."""

    size: int
    numbers: np.ndarray

    @classmethod
    def of(cls, size: int, *numbers: np.ndarray) -> Pairs:
        given = np.concatenate([np.arange(size) * (size + 1), *numbers])
        both = np.sort(np.append(given, given % size * size + given // size))
        return cls(size, both[np.diff(both, prepend=-1) > 0])

    def including(self, *numbers: np.ndarray) -> Pairs:
        if len(self) == self.size**2:
            return self
        return Pairs.of(self.size, self.numbers, *(np.setdiff1d(own, self.numbers, True) for own in numbers))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, place: int | np.integer) -> Pair:
        return divmod(int(self.numbers[place]), self.size)

    @cached_property
    def at(self) -> tuple[np.ndarray, np.ndarray]:
        """The causes and the effects, to index an array that is by (cause, effect)."""
        return np.divmod(self.numbers, self.size)

    @property
    def cause(self) -> np.ndarray:
        return self.at[0]

    @property
    def effect(self) -> np.ndarray:
        return self.at[1]

    @cached_property
    def reverse(self) -> np.ndarray:
        """The place of each pair's reverse."""
        return np.argsort(self.effect * self.size + self.cause)

    def place(self, cause: np.ndarray | int, effect: np.ndarray | int) -> np.ndarray:
        """Of pairs that are listed."""
        return np.asarray(self.numbers.searchsorted(cause * self.size + effect))

    def places(self, pairs: Iterable[Pair]) -> np.ndarray:
        return self.place(*np.array(list(pairs), int).reshape(-1, 2).T)

    def out_of(self, variable: int) -> slice:
        """The places of the pairs in which it is the cause."""
        return slice(*self.place(np.array([variable, variable + 1]), 0))

    def partners(self, variable: int) -> np.ndarray:
        return self.numbers[self.out_of(variable)] % self.size
