"""The default method in words: what it did to the values, and what to doubt in its graph."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from causaldask.ensemble.conclusion import counted
from causaldask.ensemble.consensus import Consensus
from causaldask.ensemble.findings import YES
from causaldask.ensemble.survey import Survey, Treatment
from causaldask.learners.whole.sample import WHOLE
from causaldask.learners.whole.table import Table
from causaldask.learners.whole.voters import Network, Reading
from causaldask.wording import listed

UNIT_ROOT = 14.1  # the 5% point of Dickey and Fuller's n(1 - rho), with a constant
DENSE = 0.4
MOST_NAMED = 8


def account_of(
    names: tuple[str, ...],
    survey: Survey,
    treatment: Treatment,
    table: Table,
    network: Network,
    readings: dict[int, Reading],
) -> list[str]:
    recipe, lines = survey.recipe, treatment.cleaning.describe(names)
    used = [names[v] for v in recipe.used]
    if logged := [names[v] for v in recipe.used if recipe.logarithms.side[v]]:
        lines.append(f"took the logarithm of {listed(logged)}, for their skew")
    if spikes := [
        f"{count:,} in {name}" for name, count in zip(used, treatment.spikes, strict=True) if count
    ]:
        lines.append(f"left out isolated spikes: {listed(spikes)}")
    if (table.terms.causes[table.terms.linear :] < 0).any():
        lines.append("allowed for slow swings that the variables may share, through their running means")
    tested, reasons = {used[target] for target in network.fits}, survey.screening.reasons(names)
    reasons |= {
        used[v]: "is only a cycle or trend" for v in np.flatnonzero(np.isinf(recipe.standards.spread))
    }
    lines += [
        f"left out {name}, which {reasons.get(name, 'has too few values')}"
        for name in names
        if name not in tested
    ]
    spare = np.array([reading.spare for number, reading in readings.items() if number != WHOLE])
    silent = np.isnan(spare).sum(axis=0)
    if abstaining := [f"{silent[v]} on {used[v]}" for v in network.fits if silent[v]]:
        lines.append(
            f"partitions that abstain, where a variable is constant or mostly missing: {listed(abstaining)}"
        )
    lags = table.terms.max_lag
    return [
        *lines,
        f"{counted(table.gram.count, 'sample')} in {counted(len(spare), 'partition')}, up to lag {lags}",
    ]


def diagnostics_of(
    names: list[str],
    periods: Sequence[tuple[str, str, int]],
    consensus: Consensus,
    table: Table,
    memory: np.ndarray,
) -> list[str]:
    findings, lines = consensus.findings, []
    if wandering := [names[v] for v in np.flatnonzero(table.sample.gram.count * (1 - memory) < UNIT_ROOT)]:
        lines.append(
            f"Unit root: {listed(wandering)} cannot be told from a random walk. The tests allow for that, "
            "but links from such a variable rest on few independent swings."
        )
    for cause, effect in np.argwhere(consensus.partial)[:MOST_NAMED]:
        held = _periods(periods, (findings.ballots[:, :, cause, effect] == YES).mean(axis=0) > 0.3)
        lines.append(f"Part of the record: {names[cause]} -> {names[effect]} holds only in {held}.")
    if consensus.episodic.any():
        causes, effects = np.nonzero(consensus.episodic)
        sizes = np.nan_to_num(np.abs(findings.ballot_strengths[:, :, causes, effects])).mean(axis=(0, 2))
        links = listed(
            f"{names[cause]} -> {names[effect]}" for cause, effect in zip(causes, effects, strict=True)
        )
        when = _periods(periods, sizes > 0.6 * sizes.max())
        lines.append(f"Passing episode: left out {links}, seen only in part of the record ({when}).")
    pairs = len(names) * (len(names) - 1)
    linked = consensus.significant | findings.edges.kept | findings.undirected
    if len(names) >= 5 and (share := linked.sum() / pairs) > DENSE:
        lines.append(
            f"Dense graph: {share:.0%} of all pairs look linked. A hidden common driver, a cycle or trend "
            "left in the data, or a time step longer than the delays can each cause that."
        )
    return lines


def _periods(periods: Sequence[tuple[str, str, int]], chosen: np.ndarray) -> str:
    ends = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return listed(f"{periods[start][0]} to {periods[stop - 1][1]}" for start, stop in ends)
