"""A graph as the sections of a report, or of a notebook's summary."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd
import xarray as xr

from causaldask.discovery import tables, text
from causaldask.discovery.report.evidence import EdgeEvidence
from causaldask.options.figures import FigureOptions
from causaldask.output.sections import Listing, Picture, Section
from causaldask.output.text import percent
from causaldask.wording import counted

NEAR_MISSES = 10
HOW_TO_READ = (
    "Lag is the delay of an edge's strongest link, in time steps. Strength runs from -1 to 1, and sorts by "
    "size; ± marks an effect with no one sign. Stability is the share of partitions in favour, and votes are "
    "the learners in favour. Direction is the probability that an arrow points the right way. In the "
    "evidence, a strip runs over the partitions in order, and is dark where the link held."
)


def findings(dataset: xr.Dataset, with_evidence: bool = False) -> list[Section]:
    """The tables of the graph."""
    edges, undirected = tables.edges(dataset), tables.undirected(dataset)
    listing = _listing(text.shown_edges(dataset, edges).assign(votes=edges["votes"]), edges, "edges")
    if not len(edges):
        sections = [Section("Edges", [text.NO_EDGES])]
    elif with_evidence:
        sections = [Section("Edges", [replace(listing, evidence=EdgeEvidence(dataset, edges))], HOW_TO_READ)]
    else:
        sections = [Section("Edges", [listing])]
    if len(undirected):
        shown = text.shown_undirected(undirected)
        sections.append(Section(text.UNDIRECTED, [_listing(shown, undirected, "undirected")]))
    if len(hidden := tables.hidden(dataset)):
        sections.append(Section(text.HIDDEN, [Listing(hidden, text.HIDDEN_FORMATS, anchor="hidden")]))
    return [*sections, Section("", [power])] if (power := text.power(dataset)) else sections


def report(dataset: xr.Dataset, options: FigureOptions) -> list[Section]:
    """`options` choose the leading figure."""
    from causaldask.discovery.figures.plotting import arrows_are_readable, plot

    def figure(heading: str, kind: str, description: str) -> list[Section]:
        if kind == options.kind:
            return []
        return [
            Section(
                heading, [Picture(plot(dataset, replace(options, kind=kind, positions=None)), description)]
            )
        ]

    leading = Picture(plot(dataset, options), "The causal graph. The table of edges holds the same links.")
    sections = [Section("", [leading], _overview(dataset)), *findings(dataset, with_evidence=True)]
    sections += _near_misses(dataset)
    if arrows_are_readable(dataset) and dataset["link"].values.any():
        sections += figure("Lag by lag", "lags", "The links into the present step, from each earlier one.")
    if dataset.sizes["partition"] > 1 and (dataset["edge"].values | dataset["undirected"].values).any():
        sections += figure("When each link held", "votes", "Each learner's ballots, over the partitions.")
    if dataset.sizes["learner"] > 1:
        sections += [_agreement(dataset), _weights(dataset)]
    return sections


def _overview(dataset: xr.Dataset) -> str:
    sizes, undirected = dataset.sizes, int(dataset["undirected"].values.sum()) // 2
    return (
        counted(int(dataset["edge"].values.sum()), "edge")
        + (f" and {counted(undirected, 'undirected link')}" if undirected else "")
        + f" at lags up to {sizes['lag'] - 1}, from {counted(sizes['learner'], 'learner')}"
        + f" on {counted(sizes['partition'], 'partition')}."
    )


def _listing(shown: pd.DataFrame, full: pd.DataFrame, anchor: str) -> Listing:
    keys = {"strength": full["strength"].abs(), text.INTERVAL: full["low"]}
    return Listing(shown, text.FORMATS, keys, anchor=anchor)


def _agreement(dataset: xr.Dataset) -> Section:
    shares = tables.agreement(dataset)
    listing = Listing(shares.reset_index(names=""), dict.fromkeys(shares, percent), anchor="agreement")
    note = "Of the edges that either of two learners keeps and both tested, the share that both keep."
    return Section("Agreement of the learners", [listing], note)


def _weights(dataset: xr.Dataset) -> Section:
    weights = tables.weights(dataset)
    listing = Listing(weights.reset_index(names=""), dict.fromkeys(weights, percent), anchor="weights")
    return Section(
        "Weights of the learners", [listing], "Their shares of the vote on each variable's causes."
    )


def _near_misses(dataset: xr.Dataset) -> list[Section]:
    ranking = tables.ranking(dataset, most=int(dataset["edge"].values.sum()) + NEAR_MISSES)
    rest = ranking[~ranking["kept"]].head(NEAR_MISSES)
    shown = rest[["cause", "effect", "reason", "p_value", *["frequency"] * ("frequency" in rest)]]
    section = Section(
        "The likeliest pairs that were not kept", [Listing(shown, text.FORMATS, anchor="not-kept")]
    )
    return [section] if len(rest) else []
