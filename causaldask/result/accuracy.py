"""How far a graph is from a known one."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import pandas as pd

from causaldask.errors import InputError
from causaldask.files import PathLike

Edges = set[tuple[str, str]]
Truth: TypeAlias = pd.DataFrame | PathLike | Iterable[tuple[str, str]]


class Accuracy(NamedTuple):
    """`shd` is the structural Hamming distance: a missing, extra or reversed edge costs one."""

    shd: int
    precision: float
    recall: float
    f1: float
    missing: list[tuple[str, str]]
    extra: list[tuple[str, str]]

    def __str__(self) -> str:
        return f"SHD {self.shd}, precision {self.precision:.2f}, recall {self.recall:.2f}, F1 {self.f1:.2f}"


def accuracy(found: Edges, truth: Edges) -> Accuracy:
    extra, missing, right = found - truth, truth - found, len(found & truth)
    reversed_edges = sum((effect, cause) in missing for cause, effect in extra)
    return Accuracy(
        shd=len(extra) + len(missing) - reversed_edges,
        precision=right / len(found) if found else 1.0,
        recall=right / len(truth) if truth else 1.0,
        f1=2 * right / (len(found) + len(truth)) if found or truth else 1.0,
        missing=sorted(missing),
        extra=sorted(extra),
    )


def edge_set(graph: Truth, variables: Collection[str]) -> Edges:
    """From pairs, or a table or CSV file with `cause` and `effect` columns. Self-links are dropped."""
    if isinstance(graph, str | os.PathLike):
        try:
            graph = pd.read_csv(
                graph, sep=None, engine="python", dtype=str, keep_default_na=False, encoding="utf-8-sig"
            )
        except Exception as error:
            raise InputError(f"cannot read the true graph '{graph}': {error}") from None
    if isinstance(graph, pd.DataFrame):
        table = graph.rename(columns=lambda name: str(name).strip().lower())
        if not {"cause", "effect"} <= set(table):
            raise InputError(f"the true graph needs the columns cause and effect, but has {list(table)}")
        graph = zip(table["cause"], table["effect"], strict=True)
    edges = {(str(cause).strip(), str(effect).strip()) for cause, effect in graph}
    edges = {edge for edge in edges if edge[0] != edge[1]}
    if unknown := sorted({name for edge in edges for name in edge} - set(variables)):
        raise InputError(
            f"the true graph names variables that the result lacks: {', '.join(map(repr, unknown))}"
        )
    return edges
