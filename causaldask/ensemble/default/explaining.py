"""The default method's conclusion, with what it did to the values and what to doubt in its graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.ensemble.conclusion import Conclusion, Period
from causaldask.ensemble.default.decision import Decision
from causaldask.ensemble.default.seasons import in_periods, when_it_holds
from causaldask.ensemble.default.survey import Survey
from causaldask.ensemble.default.tabulating import by_cause_and_effect, tabulate
from causaldask.ensemble.default.vote import Electorate
from causaldask.ensemble.findings import Kind
from causaldask.learners.pooled import constants
from causaldask.learners.pooled.pairs import Pair
from causaldask.learners.pooled.terms import BACKGROUND
from causaldask.wording import counted, listed

DENSE = 0.4  # share of the pairs
MOST_NAMED = 8


def conclude(
    names: tuple[str, ...],
    periods: Sequence[Period],
    survey: Survey,
    electorate: Electorate,
    decision: Decision,
    frequency: np.ndarray | None,
    notes: Sequence[str],
) -> Conclusion:
    used = [names[v] for v in survey.used]
    findings = tabulate(electorate, decision, _when(periods, survey, electorate, decision))
    return Conclusion(
        by_cause_and_effect(findings, electorate, survey.used, len(names), frequency),
        [*notes, *_account(names, used, survey, electorate, findings.links.kept.shape[1] - 1)],
        _diagnostics(used, periods, electorate, decision),
    )


def _partial(electorate: Electorate, decision: Decision) -> dict[Pair, np.ndarray]:
    """The edges that hold in some periods only, and in which."""
    return {
        electorate.pairs[at]: held
        for family in (decision.same_step, decision.directed)
        for at, held, in_part in zip(
            family.polled, family.stability.held.T, family.stability.partial, strict=True
        )
        if in_part and decision.edges[at] and family.kept[at]
    }


def _when(
    periods: Sequence[Period], survey: Survey, electorate: Electorate, decision: Decision
) -> dict[Pair, tuple[str, bool]]:
    in_part = _partial(electorate, decision)
    when = {pair: (f"only in {in_periods(periods, held)}", True) for pair, held in in_part.items()}
    for cause, effect in (electorate.pairs[at] for at in np.flatnonzero(decision.directed.kept)):
        audit = electorate.audits[effect]
        if cause in audit.causes and audit.causes[cause].kind == Kind.VARYING:
            text, one_sign = when_it_holds(electorate.record.sample, survey.calendar, periods, audit, cause)
            if not (one_sign and (cause, effect) in when):
                when[cause, effect] = text, one_sign
    return when


def _account(
    names: tuple[str, ...],
    used: list[str],
    survey: Survey,
    electorate: Electorate,
    lags: int,
) -> list[str]:
    record, models, lines = electorate.record, electorate.baseline.models, []
    slow = {
        int(v)
        for m in models.values()
        for v in record.terms.sources[m.columns[record.terms.rows[m.columns, 2] == BACKGROUND], 0]
    }
    if slow:
        lines.append(f"allowed for slow swings that {listed(used[v] for v in sorted(slow))} share")
    if noisy := sorted(used[v] for opinion in electorate.opinions for v in opinion.noisy):
        lines.append(f"allowed for measurement error, or averaging over the step, in {listed(noisy)}")
    reasons = (
        dict.fromkeys(names, "is only a cycle or trend")
        | dict.fromkeys(used, "has too few values")
        | survey.screening.reasons(names)
    )
    tested = {used[target] for target in models}
    lines += [f"left out {name}, which {reasons[name]}" for name in names if name not in tested]
    if abstaining := [f"{count} on {used[v]}" for v, count in electorate.silent_periods.items() if count]:
        lines.append(
            f"partitions that abstain, where a variable is constant or mostly missing: {listed(abstaining)}"
        )
    counts = [model.count for model in models.values()]
    if min(counts) < record.gram.count:
        lines.append(
            f"each effect is tested on every row at which it is known: {min(counts):,} to {max(counts):,}"
        )
    return [
        *lines,
        f"{counted(record.gram.count, 'sample')} in {counted(record.periods, 'partition')}, up to lag {lags}",
    ]


def _diagnostics(
    names: list[str], periods: Sequence[Period], electorate: Electorate, decision: Decision
) -> list[str]:
    lines, directed = [], decision.directed
    if wandering := [
        names[v] for v in electorate.baseline.models if electorate.unit_root[v] < constants.UNIT_ROOT
    ]:
        lines.append(
            f"Unit root: {listed(wandering)} cannot be told from a random walk. The tests allow for that, "
            "but links from such a variable rest on few independent swings."
        )
    for (cause, effect), held in list(_partial(electorate, decision).items())[:MOST_NAMED]:
        when = in_periods(periods, held)
        lines.append(f"Part of the record: {names[cause]} -> {names[effect]} holds only in {when}.")
    if (episodic := (directed.significant & ~decision.edges & ~decision.shadows)[directed.polled]).any():
        sizes = np.nan_to_num(directed.typical[:, episodic]).mean(axis=1)
        links = listed(
            " -> ".join(names[v] for v in electorate.pairs[at]) for at in directed.polled[episodic]
        )
        when = in_periods(periods, sizes > sizes.max() / 2)
        lines.append(f"Passing episode: left out {links}, seen only in part of the record ({when}).")
    linked = directed.significant | decision.edges | decision.undirected
    if len(names) >= 5 and (share := linked.sum() / (len(names) * (len(names) - 1))) > DENSE:
        lines.append(
            f"Dense graph: {share:.0%} of all pairs look linked. A hidden common driver, a cycle or trend "
            "left in the data, or a time step longer than the delays can each cause that."
        )
    return lines
