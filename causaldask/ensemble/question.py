"""What is asked of a series: which links may exist, which must, and how the values are prepared."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from causaldask.discovery.options import DiscoverOptions
from causaldask.errors import InputError
from causaldask.options.base import suggest
from causaldask.options.inputs import InputOptions


@dataclass(frozen=True)
class Question:
    """The masks are by (cause, effect). `preparation` covers the cleaning options."""

    names: tuple[str, ...]
    possible: np.ndarray
    forbidden: np.ndarray
    required: np.ndarray
    same_step: bool
    seed: int
    anomalies: bool
    preparation: str

    @classmethod
    def of(cls, names: tuple[str, ...], options: DiscoverOptions) -> Question:
        for cause, effect in (*options.forbidden, *options.required):
            if isinstance(index := position(names, cause), int) and index == position(names, effect):
                raise InputError(
                    f"cannot forbid or require {cause}->{effect}: a variable's own past is always tested"
                )
        cross = ~np.eye(len(names), dtype=bool)
        forbidden, required = (
            _marked(names, pairs) & cross for pairs in (options.forbidden, options.required)
        )
        if (both := np.argwhere(forbidden & required)).size:
            raise InputError(f"{names[both[0, 0]]}->{names[both[0, 1]]} is both forbidden and required")
        wanted = _marked(names, tuple(("*", target) for target in options.targets or ("*",)))
        moves_no_value = ("start", "end")
        preparation = [getattr(options, f.name) for f in fields(InputOptions) if f.name not in moves_no_value]
        return cls(
            names=names,
            possible=(wanted & ~forbidden) | required,
            forbidden=forbidden,
            required=required,
            same_step=options.same_step,
            seed=options.seed,
            anomalies=options.method == "auto" if options.anomalies is None else options.anomalies,
            preparation=repr((names, preparation)),
        )

    def allowed(self, max_lag: int) -> np.ndarray:
        """By (cause, effect, lag)."""
        allowed = np.repeat(self.possible[..., None], max_lag + 1, axis=2)
        # Choosing a target says nothing of which way its same-step links point.
        either_way = (self.possible | self.possible.T) & ~self.forbidden
        allowed[..., 0] = either_way & ~np.eye(len(self.names), dtype=bool) & self.same_step
        return allowed

    @property
    def precedence(self) -> np.ndarray:
        """A rank by variable that settles ties, whatever the order of the columns."""
        return np.argsort(sorted(range(len(self.names)), key=lambda v: (len(self.names[v]), self.names[v])))


def _marked(names: tuple[str, ...], pairs: tuple[tuple[str, str], ...]) -> np.ndarray:
    marked = np.zeros((len(names), len(names)), bool)
    for cause, effect in pairs:
        marked[position(names, cause), position(names, effect)] = True
    return marked


def position(names: tuple[str, ...], name: str) -> int | slice:
    if name in names:
        return names.index(name)
    if name == "*":
        return slice(None)
    alike = [index for index, known in enumerate(names) if known.lower() == name.lower()]
    if len(alike) != 1:
        raise InputError(f"there is no variable {name!r}{suggest(name, names)}")
    return alike[0]
