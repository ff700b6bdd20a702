"""How far a graph is from a known one."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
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


def read_pairs(graph: Truth) -> list[tuple[str, str]]:
    """From (cause, effect, ...) items, or a table or CSV file with `cause` and `effect` columns."""
    if isinstance(graph, str | os.PathLike):
        try:
            graph = _read_table(Path(graph).expanduser())
        except (OSError, ValueError, csv.Error) as error:
            raise InputError(f"cannot read the true graph '{graph}': {error}") from None
    if isinstance(graph, pd.DataFrame):
        table = graph.rename(columns=lambda name: str(name).strip().lower())
        if not {"cause", "effect"} <= set(table):
            raise InputError(f"the true graph needs the columns cause and effect, but has {list(table)}")
        graph = zip(table["cause"], table["effect"], strict=True)
    links = list(graph) if isinstance(graph, Iterable) else [graph]
    if not all(isinstance(link, tuple | list | np.ndarray) and len(link) >= 2 for link in links):
        raise InputError("the true graph must be (cause, effect) pairs, or a table or CSV file of them")
    return [(str(link[0]), str(link[1])) for link in links]


def _read_table(path: Path) -> pd.DataFrame:
    """From its header on: a spreadsheet may have put a title before that."""
    lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    cells = [{cell.strip('" \n') for cell in re.split(r"[,;\t|]", line.lower())} for line in lines[:100]]
    header = next((number for number, row in enumerate(cells) if row >= {"cause", "effect"}), 0)
    text = io.StringIO("".join(lines[header:]))
    return pd.read_csv(text, sep=None, engine="python", dtype=str, keep_default_na=False)


def edge_set(graph: Truth, variables: Collection[str]) -> Edges:
    """Without self-links. A name may be padded, or carry the apostrophe that `write_csv` gives it."""
    known, pairs = set(variables), read_pairs(graph)
    names = {
        name: next((spelt for spelt in (name, name.strip(), name.removeprefix("'")) if spelt in known), name)
        for pair in pairs
        for name in pair
    }
    edges = {(names[cause], names[effect]) for cause, effect in pairs if names[cause] != names[effect]}
    if unknown := sorted({name for edge in edges for name in edge} - known):
        raise InputError(
            f"the true graph names variables that the result lacks: {', '.join(map(repr, unknown))}"
        )
    return edges
