"""The task graph of the two-phase vote: load each partition, learn, and tree-reduce the ballots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causaldask.ensemble.ballot import Ballot, ask, identity, partition_of
from causaldask.ensemble.conclusion import Conclusion
from causaldask.ensemble.findings import ABSTAINS
from causaldask.ensemble.paper.majority import Rule, Verdict, vote_over_learners, vote_over_partitions
from causaldask.ensemble.paper.tally import Tally
from causaldask.ensemble.question import Question
from causaldask.errors import InputError
from causaldask.execution.cleaning import fit_preprocessor, sample_spans
from causaldask.execution.graph import FAN_IN, Graph, Keep, Node
from causaldask.execution.layout import Spans, length, lengths_of
from causaldask.execution.reading import Reader
from causaldask.execution.store import digest
from causaldask.io.series import Series
from causaldask.learners.base import Learner, Partition
from causaldask.preprocessing.cleaning import Cleaning, merge, without_flags
from causaldask.preprocessing.preprocessor import Preprocessor
from causaldask.preprocessing.rows import apart
from causaldask.stats.screening import Screening, screen
from causaldask.stats.validation import forecast_error
from causaldask.wording import counted

# At most this many partial tallies per learner come back from a cluster.
GATHERED = 256
CLEANED_ALONE = 100, 1000  # a partition that is cleaned alone has four years, within these bounds in rows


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
class Canvass:
    """Nodes by partition number: its Facts, and each learner's Ballot."""

    facts: dict[int, Node]
    ballots: dict[str, dict[int, Node]]


def cast_ballots(
    reader: Reader,
    parts: Sequence[Spans],
    question: Question,
    learners: Mapping[str, Learner],
    max_lag: int,
    scored: bool,
) -> Canvass:
    """One task per (learner, partition). With `scored`, each also measures its forecast error."""
    graph, poll = reader.graph, Canvass({}, {name: {} for name in learners})
    shape = length(parts[0]), len(question.names), max_lag
    costly_first = sorted(learners, key=lambda name: -cost(learners[name], *shape))
    identities = {name: graph.store and identity(learner) for name, learner in learners.items()}
    asked = digest(question.key, max_lag, question.assumptions.alpha, question.seed)
    question_node = graph.constant(question, key=asked)
    fitted = (
        [] if _cleaned_alone(reader.series, parts, question) else [fit_preprocessor(reader, question.steps)]
    )
    for number, spans in enumerate(parts):
        loaded = graph.task(
            "load",
            partial(_load, spans, max_lag),
            reader.series_node,
            question_node,
            reader.rows(*spans),
            *fitted,
            settings=graph.store and [(span, reader.series.clock(span)) for span in spans],
        )
        poll.facts[number] = graph.task(
            "account", _facts, loaded, settings=(), keep=Keep(Facts, f"facts/{number}")
        )
        if fitted and not number:
            # A kept task hides the entries behind it, and the run must list the preprocessor too.
            poll.facts[number] = graph.task("account", lambda facts, _: facts, poll.facts[number], *fitted)
        for name in costly_first:
            poll.ballots[name][number] = graph.task(
                f"learn-{name}",
                partial(_learn, learners[name], scored, f"learner {name} on partition {number + 1}"),
                loaded,
                settings=(identities[name], scored),
                keep=Keep(Ballot, f"ballot/{name}/{number}"),
            )
    return poll


def _cleaned_alone(series: Series, parts: Sequence[Spans], question: Question) -> bool:
    """Whether each partition is cleaned on its own evidence, so that a moving window can reuse it.

    Short ones cannot show a cycle. A very long series is searched for cycles once, in a sample that
    appended rows seldom move.
    """
    if question.steps.where or not question.steps.anomalies:
        return not question.steps.where
    enough = min(map(length, parts)) >= np.clip(4 * series.timing.steps_per_year, *CLEANED_ALONE)
    return bool(enough) and 2 * length(sample_spans(series)) > sum(series.lengths)


def recall_ballots(
    graph: Graph, entries: dict[str, str], learners: Sequence[str], numbers: Sequence[int]
) -> Canvass:
    """The same from a finished run's entries."""
    return Canvass(
        {n: graph.recall(entries, Keep(Facts, f"facts/{n}")) for n in numbers},
        {
            name: {n: graph.recall(entries, Keep(Ballot, f"ballot/{name}/{n}")) for n in numbers}
            for name in learners
        },
    )


def count_ballots(graph: Graph, poll: Canvass, question: Question, rule: Rule) -> Node:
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


def _load(
    spans: Spans,
    max_lag: int,
    series: Series,
    question: Question,
    raw: np.ndarray,
    fitted: Preprocessor | None = None,
) -> Loaded:
    # Screened before any cycle is removed, while a total still equals the sum of its parts.
    screening = screen(apart(without_flags(series, raw.copy())[0], lengths_of(spans), 1), question.precedence)
    fitted = fitted or Preprocessor.fit(series, spans, [raw], question.steps)
    clean = fitted.apply_all(series, spans, [raw], 2 * max_lag)
    usable, allowed = screening.usable, question.allowed(max_lag)
    values = clean.values if usable.all() else clean.values[:, usable]
    partition = partition_of(
        values, max_lag, question, spans[0][:2], allowed[np.ix_(usable, usable)], clean.sampled
    )
    return Loaded(partition, allowed, Facts(clean.cleaning, screening, _complete_samples(partition)))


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
    ballot = ask(learner, partition, usable, loaded.allowed, job)
    if not scored or ballot.reason:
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
    assumptions, selection = question.assumptions, summary.cleaning.describe_selection(question.steps.where)
    possible = assumptions.possible | np.diag(assumptions.wanted)
    findings = vote_over_learners(rule, possible, assumptions.required, assumptions.required_at, verdicts)
    total = findings.ballots.shape[1]

    def where(count: int) -> str:
        return "" if count == total else f" in {count} of {total} partitions"

    trouble = [
        f"left out {name}, which {why}{where(count)}" for (name, why), count in summary.left_out.items()
    ]
    for learner, verdict in zip(learners, verdicts, strict=True):
        if reasons := verdict.tally.reasons:
            trouble.append(f"{learner} abstained{where(len(reasons))}: {reasons[min(reasons)]}")
    asked = assumptions.possible
    if asked.any() and (findings.verdicts[:, asked] == ABSTAINS).all():
        raise InputError("; ".join(["no link can be tested", *trouble]))
    used = f"{counted(summary.samples, 'complete sample')} in {counted(total, 'partition')}"
    return Conclusion(findings, [*summary.cleaning.describe(question.names), *selection, *trouble, used])
