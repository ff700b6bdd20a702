"""The task graph of the two-phase vote: load each partition, learn, and tree-reduce the ballots."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from dask.tokenize import tokenize

from causaldask.ensemble.conclusion import Conclusion, counted
from causaldask.ensemble.findings import ABSTAINS
from causaldask.ensemble.majority import Rule, Verdict, vote_over_learners, vote_over_partitions
from causaldask.ensemble.question import Question
from causaldask.ensemble.tally import Ballot, Tally
from causaldask.errors import InputError
from causaldask.execution.graph import FAN_IN, Graph, Keep, Node
from causaldask.execution.layout import Spans, length
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io import Cleaning, Series
from causaldask.learners.base import Learner, Partition, Untestable
from causaldask.preprocessing.preparing import Rows, join, merge, prepare
from causaldask.stats.screening import Screening, screen
from causaldask.stats.validation import forecast_error

# At most this many partial tallies per learner come back from a cluster.
GATHERED = 256


@dataclass(frozen=True)
class Facts:
    """What became of one partition's values."""

    cleaning: Cleaning
    screening: Screening
    samples: int


@dataclass(frozen=True)
class Loaded:
    """`partition` holds the usable variables only. `allowed` is for all of them."""

    partition: Partition
    allowed: np.ndarray
    facts: Facts


@dataclass(frozen=True)
class Poll:
    """Nodes by partition number: its Facts, and each learner's Ballot."""

    facts: dict[int, Node]
    ballots: dict[str, dict[int, Node]]


def cast_ballots(
    reader: Reader,
    parts: Sequence[Spans],
    question: Question,
    learners: Mapping[str, Learner],
    max_lag: int,
    alpha: float,
    scored: bool,
) -> Poll:
    """One task per (learner, partition). With `scored`, each also measures its forecast error."""
    graph, poll = reader.graph, Poll({}, {name: {} for name in learners})
    shape = length(parts[0]), len(question.names), max_lag
    costly_first = sorted(learners, key=lambda name: -cost(learners[name], *shape))
    identities = {name: graph.store and _identity(learner) for name, learner in learners.items()}
    asked = digest(question.preparation, question.anomalies, question.allowed(max_lag), alpha, question.seed)
    question_node = graph.constant(question, key=asked)
    for number, spans in enumerate(parts):
        loaded = graph.task(
            "load",
            partial(_load, spans, max_lag, alpha),
            reader.series_node,
            question_node,
            *map(reader.rows, spans),
            settings=graph.store and [(span, reader.series.clock(span)) for span in spans],
        )
        poll.facts[number] = graph.task(
            "account", _facts, loaded, settings=(), keep=Keep(Facts, f"facts/{number}")
        )
        for name in costly_first:
            poll.ballots[name][number] = graph.task(
                f"learn-{name}",
                partial(_learn, learners[name], scored, f"learner {name} on partition {number + 1}"),
                loaded,
                settings=(identities[name], scored),
                keep=Keep(Ballot, f"ballot/{name}/{number}"),
            )
    return poll


def recall_ballots(
    graph: Graph, entries: dict[str, str], learners: Sequence[str], numbers: Sequence[int]
) -> Poll:
    """The same from a finished run's entries."""
    return Poll(
        {n: graph.recall(entries, Keep(Facts, f"facts/{n}")) for n in numbers},
        {
            name: {n: graph.recall(entries, Keep(Ballot, f"ballot/{name}/{n}")) for n in numbers}
            for name in learners
        },
    )


def count_ballots(graph: Graph, poll: Poll, question: Question, rule: Rule) -> Node:
    """Reduce over partitions, then over learners, to a Conclusion."""
    partial_tallies = {}
    for name, ballots in poll.ballots.items():
        numbers = list(ballots)
        groups = [numbers[i : i + FAN_IN] for i in range(0, len(numbers), FAN_IN)]
        leaves = [graph.task(f"tally-{name}", partial(_tally, g), *(ballots[n] for n in g)) for g in groups]
        partial_tallies[name] = graph.reduce(f"tally-{name}", merge, leaves, to=GATHERED)
    summaries = graph.reduce(
        "account", partial(_summarise, question.names), list(poll.facts.values()), GATHERED
    )
    graph.stage([*summaries, *(node for nodes in partial_tallies.values() for node in nodes)])
    verdicts = [
        graph.task(
            f"data-vote-{name}",
            partial(vote_over_partitions, rule),
            *graph.reduce(f"tally-{name}", merge, nodes),
        )
        for name, nodes in partial_tallies.items()
    ]
    summary = graph.task("account", partial(_summarise, question.names), *summaries)
    return graph.task(
        "algorithm-vote", partial(_conclude, question, rule, list(poll.ballots)), summary, *verdicts
    )


def cost(learner: Learner, rows: int, variables: int, max_lag: int) -> float:
    return learner.cost(rows, variables, max_lag) if hasattr(learner, "cost") else np.inf


def _identity(learner: Learner) -> str:
    """Its settings and its code, so that an edited learner never meets the ballots of its former self."""
    source = ""
    with suppress(OSError, TypeError):
        source = inspect.getsource(inspect.getmodule(type(learner)) or type(learner))
    return digest(tokenize(learner), source)


def _load(
    spans: Spans, max_lag: int, alpha: float, series: Series, question: Question, *raw: np.ndarray
) -> Loaded:
    def prepared(anomalies: bool, copy: bool) -> Rows:
        pieces = zip(spans, raw, strict=True)
        return join(
            [prepare(series, s, np.array(v, copy=copy or None), anomalies) for s, v in pieces], 2 * max_lag
        )

    # Screened before any cycle is removed, while a total still equals the sum of its parts.
    rows = prepared(False, copy=question.anomalies)
    screening = screen(rows.values, question.precedence)
    rows = prepared(True, copy=True) if question.anomalies else rows
    usable, allowed = screening.usable, question.allowed(max_lag)
    values = rows.values if usable.all() else np.ascontiguousarray(rows.values[:, usable])
    values = values.view()
    values.flags.writeable = False
    seed = int(digest(question.seed, spans[0][:2]), 16) % 2**32
    partition = Partition(values, max_lag, alpha, seed, allowed[np.ix_(usable, usable)], rows.in_season)
    return Loaded(partition, allowed, Facts(rows.cleaning, screening, _complete_samples(partition)))


def _complete_samples(partition: Partition) -> int:
    values, lag = partition.values, partition.max_lag
    wanted = np.ones(len(values), bool) if partition.in_season is None else partition.in_season
    if not np.isnan(values.sum()):
        return int(np.count_nonzero(wanted[lag:]))
    holes = np.concatenate([[0], np.cumsum(np.isnan(values).any(axis=1))])
    return int(np.count_nonzero(wanted[lag:] & (holes[lag + 1 :] == holes[: -lag - 1])))


def _facts(loaded: Loaded) -> Facts:
    return loaded.facts


def _learn(learner: Learner, scored: bool, job: str, loaded: Loaded) -> Ballot:
    partition, usable = loaded.partition, loaded.facts.screening.usable
    if usable.sum() < 2:
        return Ballot.blank(loaded.allowed.shape, "fewer than two variables are usable")
    try:
        ballot = Ballot.of(learner.learn(partition), usable, loaded.allowed)
    except Untestable as reason:
        return Ballot.blank(loaded.allowed.shape, str(reason) or "it gave no reason")
    except Exception as error:
        error.add_note(f"This came from the {job}.")
        raise
    if not scored:
        return ballot
    parents = ballot.links[np.ix_(usable, usable)]
    return replace(ballot, error=forecast_error(partition.values, parents, partition.in_season))


def _tally(numbers: list[int], *ballots: Ballot) -> Tally:
    return merge(*map(Tally.of, numbers, ballots))


@dataclass(frozen=True)
class Summary:
    """Facts over several partitions. `left_out` counts partitions by (variable, reason)."""

    cleaning: Cleaning
    left_out: Counter[tuple[str, str]]
    samples: int

    def __add__(self, other: Summary) -> Summary:
        return Summary(
            self.cleaning + other.cleaning, self.left_out + other.left_out, self.samples + other.samples
        )


def _summarise(names: tuple[str, ...], *parts: Facts | Summary) -> Summary:
    return merge(
        *(
            Summary(p.cleaning, Counter(p.screening.reasons(names).items()), p.samples)
            if isinstance(p, Facts)
            else p
            for p in parts
        )
    )


def _conclude(
    question: Question, rule: Rule, learners: list[str], summary: Summary, *verdicts: Verdict
) -> Conclusion:
    findings = vote_over_learners(rule, question.possible, question.required, verdicts)
    total = findings.ballots.shape[1]

    def where(count: int) -> str:
        return "" if count == total else f" in {count} of {total} partitions"

    trouble = [
        f"left out {name}, which {why}{where(count)}" for (name, why), count in summary.left_out.items()
    ]
    for learner, verdict in zip(learners, verdicts, strict=True):
        if reasons := verdict.tally.reasons:
            trouble.append(f"{learner} abstained{where(len(reasons))}: {reasons[min(reasons)]}")
    asked = question.possible & ~np.eye(len(question.names), dtype=bool)
    if asked.any() and (findings.verdicts[:, asked] == ABSTAINS).all():
        raise InputError("; ".join(["no link can be tested", *trouble]))
    used = f"{counted(summary.samples, 'complete sample')} in {counted(total, 'partition')}"
    return Conclusion(findings, [*summary.cleaning.describe(question.names), *trouble, used])
