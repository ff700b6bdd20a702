"""Rebuild a graph from a run store, without the data."""

from __future__ import annotations

import re
from dataclasses import fields, replace
from typing import Any

from causaldask.discovery.labelling import Labels
from causaldask.discovery.methods.choice import METHODS
from causaldask.discovery.options import AssembleOptions, DiscoverOptions, VoteOptions
from causaldask.discovery.result import Result
from causaldask.discovery.study import labelled
from causaldask.discovery.times import time_key
from causaldask.ensemble.conclusion import Period
from causaldask.errors import InputError
from causaldask.execution.graph import Graph
from causaldask.execution.provenance import provenance
from causaldask.execution.running import compute
from causaldask.execution.store import RunStore
from causaldask.files import PathLike
from causaldask.learners.registry import label, resolve
from causaldask.options.base import suggest
from causaldask.options.keywords import takes

_KNOWLEDGE = ("targets", "forbidden", "required", "same_step", "min_lag", "max_lag", "seed")


@takes(AssembleOptions)
def assemble(store: PathLike, **options: Any) -> Result:
    """Vote again on what `discover(..., store=store)` kept, with other voters, weights, limits or times.

    An option that is not given stays as it was in that run.

    Parameters
    ----------
    store : the folder of a run store.
    """
    asked, opened = AssembleOptions.of(options), RunStore.open(store)
    name, run = _chosen_run(opened, asked.run)
    labels, before = Labels(**run["labels"]), run["attributes"]["settings"]
    voting = [spec.name for spec in fields(VoteOptions)]
    changed = {key: getattr(asked, key) for key in voting if options.get(key) is not None}
    settings = DiscoverOptions.of({key: before.get(key) for key in (*voting, *_KNOWLEDGE)} | changed)
    learners = _learners(asked, list(labels.learners))
    numbers, graph = _within(list(labels.partitions), asked.start, asked.end), Graph(opened)
    conclusion = METHODS[run["method"]].rebuild(graph, run, settings, learners, numbers)

    periods = [labels.partitions[number] for number in numbers]
    note = f"assembled from run {name}, on its partitions from {periods[0][0]} to {periods[-1][1]}"
    specs = dict(zip(labels.learners, before["learners"], strict=True))
    attributes = run["attributes"] | {
        "settings": before | changed | {"learners": [specs[learner] for learner in learners]},
        "account": [*run["attributes"]["account"], note],
        "command": provenance("assemble", store, replace(asked, run=name), stated=changed)["command"],
    }
    last = graph.finish("result", lambda _, found: found, conclusion)
    return labelled(compute(graph, last), Labels(labels.variables, learners, periods), attributes)


def _chosen_run(store: RunStore, name: str | None) -> tuple[str, dict[str, Any]]:
    runs = {key: run for key, run in store.runs().items() if run["kind"] == "discover"}
    if not runs:
        raise InputError(f"the store '{store.root}' has no finished discovery: run discover with it first")
    name = name or list(runs)[-1]
    if name not in runs:
        raise InputError(f"the store has no discovery {name!r}{suggest(name, runs)}")
    return name, runs[name]


def _learners(voting: VoteOptions, stored: list[str]) -> list[str]:
    names = (spec if isinstance(spec, str) else label(resolve(spec)) for spec in voting.learners or stored)
    learners = list(dict.fromkeys(names))
    for learner in learners:
        if learner not in stored:
            raise InputError(f"this run has no votes of {learner!r}{suggest(learner, stored)}")
    return learners


def _limit(time: str, example: str) -> tuple[float, ...]:
    """Where the run has dates, 19790315 is one too."""
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)?", time.strip()) if len(time_key(example)) > 1 else None
    if key := time_key("-".join(filter(None, compact.groups())) if compact else time):
        return key
    raise InputError(f"cannot read the time {time!r}: write it as the run does, such as {example}")


def _within(periods: list[Period], start: str | None, end: str | None) -> list[int]:
    """A limit such as 1990 takes in the whole of that year."""
    low, high = (_limit(time, periods[0][0]) if time else () for time in (start, end))
    numbers = [
        number
        for number, (first, last, _) in enumerate(periods)
        if (*time_key(first), 1, 1) >= low and time_key(last)[: len(high)] <= high
    ]
    if not numbers:
        covered = f"{len(periods)} partitions from {periods[0][0]} to {periods[-1][1]}"
        raise InputError(f"no whole partition lies between start and end: the run has {covered}")
    return numbers
