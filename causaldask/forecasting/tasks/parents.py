"""The lagged causes of a target, as features."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from causaldask.discovery.methods import choose_method
from causaldask.discovery.options import DiscoverOptions
from causaldask.ensemble.conclusion import Conclusion
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.forecasting.options import TrainingOptions
from causaldask.forecasting.tasks.design import Feature
from causaldask.io import Series, Span
from causaldask.options.inputs import InputOptions


@dataclass(frozen=True, eq=False, kw_only=True)
class _Indicators(Series):
    """Classes have no order, so discovery sees a column of 0 and 1 for each class but the first."""

    base: Series
    column: int
    classes: tuple[float, ...]

    @classmethod
    def of(cls, base: Series, target: str, classes: tuple[float, ...]) -> _Indicators:
        names = (*base.names, *(f"{target} (class {number})" for number in range(2, len(classes))))
        shared = {spec.name: getattr(base, spec.name) for spec in fields(Series) if spec.name != "names"}
        return cls(**shared, names=names, base=base, column=base.names.index(target), classes=classes)

    def read(self, span: Span) -> np.ndarray:
        values = self.base.read(span)
        labels = values[:, [self.column]]
        marks = np.where(np.isin(labels, self.classes), labels == self.classes[1:], np.nan)
        values[:, self.column] = marks[:, 0]
        return np.hstack([values, marks[:, 1:]])

    def stamp(self, span: Span) -> str | None:
        stamp = self.base.stamp(span)
        return stamp and f"{stamp}{self.column}{self.classes}"


def discover_parents(
    graph: Graph, training: Series, target: str, classes: tuple[float, ...], options: TrainingOptions
) -> Node:
    """The node of the target's parents at the horizon, and of the longest lag that was searched."""
    series = _Indicators.of(training, target, classes) if classes else training
    sources = training.names + (target,) * (len(series.names) - len(training.names))
    marks = tuple(name for name, source in zip(series.names, sources, strict=True) if source == target)
    shared = (*(spec.name for spec in fields(InputOptions)), "method", "learners", "max_lag", "seed")
    asked = DiscoverOptions(
        **{name: value for name, value in options.given().items() if name in shared},
        targets=marks if options.horizon == 1 else None,
        same_step=False,
    )
    conclusion, _ = choose_method(series, asked).build(Reader(graph, series))
    return graph.task("parents", partial(_parents, sources, target, options.horizon), conclusion)


def _parents(
    sources: tuple[str, ...], target: str, horizon: int, conclusion: Conclusion
) -> tuple[set[Feature], int]:
    # A link that holds in most partitions predicts, even if the vote suspects a hidden common driver.
    links = conclusion.findings.links.kept | (conclusion.findings.links.stability >= 0.75)
    lags = unrolled(links, np.array(sources) == target, horizon)
    return {(sources[v], horizon + int(k)) for v, k in np.argwhere(lags)}, links.shape[2] - 1


def unrolled(links: np.ndarray, effects: np.ndarray, horizon: int) -> np.ndarray:
    """By (variable, lag - horizon): the causes that are known `horizon` steps before the effects.

    `links` is by (cause, effect, lag). A parent that is still unknown then gives way to its own parents.
    """
    needed = np.zeros((len(links), links.shape[2]), bool)
    needed[:, 0] = effects
    for _ in range(horizon):
        needed = np.roll(needed | links[:, needed[:, 0]].any(axis=1), -1, 1)
        needed[:, -1] = False
    return needed
