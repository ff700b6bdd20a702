"""The learner that allows for hidden drivers, measurement error and averaging over time."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from causaldask.learners.pooled import constants
from causaldask.learners.pooled.baseline import Baseline
from causaldask.learners.pooled.dispatch import Dispatch, Pending
from causaldask.learners.pooled.loops import Part, looped_parts
from causaldask.learners.pooled.opinion import Opinion, Tests
from causaldask.learners.pooled.record import Record
from causaldask.learners.pooled.state_space import SystemSearch, leaves_no_link
from causaldask.learners.pooled.system_opinion import links_of, opinion_of
from causaldask.learners.pooled.system_start import plain_system, search_among
from causaldask.learners.pooled.widespread import opinion_without_factors
from causaldask.stats.whittle import NOISE, System

# Of one system, whose cost grows with the cube of its parameters.
MOST_VARIABLES, MOST_PARAMETERS = 36, 270
MANY_VARIABLES = 20  # in a part, from which their mean may measure a driver
PLAIN_LEARNERS = 3  # they hold one hypothesis between them, so together they get its weight


@dataclass(frozen=True)
class HiddenDrivers:
    """Fits a sparse linear system with and without hidden drivers and measurement error.

    Either closes loops in the graph that a search finds, so only parts of the graph with a loop are fitted:
    by Whittle's likelihood or, if they are large, once the variables' weighted means are taken out. It speaks
    only where that improves the fit decisively, and leaves fewer links.
    """

    name: ClassVar[str] = "hidden"
    nonlinear: ClassVar[bool] = False

    def opine(self, dispatch: Dispatch, baseline: Pending) -> Pending:
        title = f"learn-{self.name}"
        parts = looped_parts(dispatch, title, baseline)
        widespread = dispatch.once(title, _of_many, baseline, parts)
        return dispatch.by_target(title, _judge, baseline, parts, widespread, join=Opinion.joined)


def _of_many(record: Record, baseline: Baseline, parts: list[Part]) -> Opinion:
    largest = max((len(variables) for variables, _ in parts), default=0)
    if not record.assumptions.wanted.all():  # then the graph cannot show how far a driver reaches
        largest = len(baseline.models)
    opinion = opinion_without_factors(record, baseline) if largest > MANY_VARIABLES else None
    return opinion or _silent(record, baseline)


def _silent(record: Record, baseline: Baseline) -> Opinion:
    nothing = Tests.blank(record.terms.variables, 0)
    return Opinion.of(record, baseline, [], nothing, nothing)


def _judge(
    record: Record, targets: range, baseline: Baseline, parts: list[Part], widespread: Opinion
) -> Opinion:
    """Of the other parts whose first variable is among the targets."""
    opinions = [widespread if 0 in targets else _silent(record, baseline)]
    for variables, links in (part for part in parts if part[0][0] in targets):
        if len(variables) > MOST_VARIABLES or not widespread.evidence.keys().isdisjoint(variables.tolist()):
            continue
        search = search_among(record, baseline, variables)
        if len((start := plain_system(record, baseline, variables, search)).values) > MOST_PARAMETERS:
            continue
        system, plain = search.best(start)
        if (evidence := _evidence(search, system, plain, links)) > 0:
            opinions.append(opinion_of(record, baseline, variables, system, evidence))
    return Opinion.joined(*opinions)


def _evidence(search: SystemSearch, system: System, plain: System, links: int) -> float:
    """The log Bayes factor of a system that is decisively better and has fewer links; else zero."""
    size, evidence = search.size, (search.cost(plain) - search.cost(system)) / 2
    if system.states == size:
        links = min(links, len(links_of(plain, size))) * (system.parameters[:, 0] == NOISE).any()
    if not len(links_of(system, size)) < links:
        return 0
    if leaves_no_link(system, size) and evidence > constants.DRIVER_LEAD:
        return evidence + np.log(PLAIN_LEARNERS)
    return evidence if evidence > -np.log(constants.OCCAMS_WINDOW) else 0
