"""Rebuild a graph from a run store, without the data."""

from __future__ import annotations

import re
from dataclasses import fields, replace
from typing import Any

from causaldask.discovery.labelling import Labels
from causaldask.discovery.methods import VOTERS, Period, check_auto_options, rebuild
from causaldask.discovery.options import AssembleOptions, DiscoverOptions, VoteOptions
from causaldask.discovery.result import Result
from causaldask.discovery.study import Run
from causaldask.discovery.times import time_key
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.graph import Graph
from causaldask.execution.running import compute_here
from causaldask.execution.runs import provenance, takes
from causaldask.execution.store import RunStore
from causaldask.files import PathLike
from causaldask.learners.registry import label, resolve
from causaldask.options.base import suggest


@takes(AssembleOptions)
def assemble(store: PathLike, **options: Any) -> Result:
    """Vote again on what `discover(..., store=store)` kept, with other voters, weights, limits or times.

    An option that is not given stays as it was in that run.
    """
    asked, opened = AssembleOptions.of(options), RunStore.open(store)
    name, run = _chosen_run(opened, asked.run)
    labels, before = Labels(**run["labels"]), run["attributes"]["settings"]
    changed = {f.name: getattr(asked, f.name) for f in fields(VoteOptions) if options.get(f.name) is not None}
    as_run = {spec.name: before[spec.name] for spec in fields(VoteOptions)} | {"learners": labels.learners}
    voting = VoteOptions.of(as_run | changed)
    specs = dict(zip(labels.learners, before["learners"], strict=True))
    if run["method"] == "auto":
        check_auto_options(voting)
    elif voting.alpha != before["alpha"]:
        raise InputError("alpha shaped this run's ballots: change threshold instead, or run discover again")
    learners = _learners(voting, list(VOTERS) if run["method"] == "auto" else list(labels.learners))
    numbers = _within(list(labels.partitions), asked.start, asked.end)

    knowledge = {key: before[key] for key in ("targets", "forbidden", "required", "same_step")}
    question, graph = Question.of(tuple(labels.variables), DiscoverOptions(**knowledge)), Graph(opened)
    last = graph.finish(
        "result", lambda _, conclusion: conclusion, rebuild(graph, run, question, learners, numbers, voting)
    )
    periods = [labels.partitions[number] for number in numbers]
    note = f"assembled from run {name}, on its partitions from {periods[0][0]} to {periods[-1][1]}"
    repeat = provenance("assemble", store, replace(asked, run=name), stated=changed)["command"]
    attributes = run["attributes"] | {
        "settings": before | changed | {"learners": [specs.get(learner, learner) for learner in learners]},
        "account": [*run["attributes"]["account"], note],
        "command": repeat,
    }
    return Run(run["method"], Labels(labels.variables, learners, periods), attributes, {}).result(
        compute_here(graph, last)
    )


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
