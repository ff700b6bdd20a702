"""A known graph, as users give it: pairs, a table, a result, or a file of either."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery import tables
from causaldask.discovery.accuracy import Accuracy, Pair, accuracy
from causaldask.errors import InputError
from causaldask.files import PathLike
from causaldask.output.loading import load
from causaldask.output.result import DATASET, DatasetResult

Truth: TypeAlias = pd.DataFrame | DatasetResult | PathLike | Iterable[Pair]
SIGN_COLUMNS = ("sign", "strength", "coefficient")
SIGN_WORDS = {"+": 1, "positive": 1, "-": -1, "negative": -1} | dict.fromkeys(
    ["", "nan", "na", "n/a", "?"], 0
)


def score(dataset: xr.Dataset, truth: Truth) -> Accuracy:
    """An edge has the opposite sign only if no lag of it can have a sign that the truth has."""
    variables = set(dataset["cause"].values)
    found, known = _signs(_signed_links(dataset), variables), _signs(read_truth(truth), variables)
    shared = found.keys() & known.keys()
    opposite = [
        pair for pair in shared if 0 not in found[pair] | known[pair] and not found[pair] & known[pair]
    ]
    return accuracy(found, known, opposite)


def read_truth(graph: Truth) -> pd.DataFrame:
    """With the columns `cause`, `effect` and `sign`, which is 0 where it is not known."""
    if isinstance(graph, str | os.PathLike):
        graph = load(graph) if Path(graph).suffix.lower() in DATASET else read_link_table(graph)
    if isinstance(graph, DatasetResult):
        if "link" not in graph.dataset or "cause" not in graph.dataset.dims:
            raise InputError(f"the true graph must be a result of discover, not {type(graph).__name__}")
        return _signed_links(graph.dataset)
    if not isinstance(graph, pd.DataFrame):
        links = list(graph) if isinstance(graph, Iterable) else [graph]
        if not all(isinstance(link, tuple | list | np.ndarray) and len(link) >= 2 for link in links):
            raise InputError("the true graph must be (cause, effect) pairs, a table of them, or a result")
        graph = pd.DataFrame([tuple(link[:2]) for link in links], columns=["cause", "effect"], dtype=object)
    table = graph.rename(columns=lambda name: str(name).strip().lower())
    if not {"cause", "effect"} <= set(table):
        raise InputError(f"the true graph needs the columns cause and effect, but has {list(table)}")
    column = next((name for name in SIGN_COLUMNS if name in table), None)
    if column == "strength" and not any(re.search(r"\d", str(value)) for value in table[column]):
        column = None  # in words, such as "weak"
    return table[["cause", "effect"]].map(str).assign(sign=table[column].map(_sign) if column else 0)


def read_link_table(path: PathLike) -> pd.DataFrame:
    """A table with the columns cause and effect, as text and with its column names in lower case."""
    return read_named_table(path, {"cause", "effect"})


def read_named_table(path: PathLike, titles: set[str]) -> pd.DataFrame:
    """From the first row that has any of `titles`: a spreadsheet may have put a heading above it."""
    from causaldask.io.tables.opening import read_cells

    if not os.path.isfile(os.path.expanduser(path)):
        raise InputError(f"there is no file '{path}'")
    rows = read_cells(os.path.expanduser(path)) or [[]]
    header = next((at for at, row in enumerate(rows) if titles & {*map(str.lower, row)}), 0)
    columns = [name.lower() for name in rows[header]]
    if longer := [row for row in rows[header + 1 :] if any(row[len(columns) :])]:
        raise InputError(f"'{path}' has the columns {columns}, but a row has more cells: {longer[0]}")
    cells = [[*row, *[""] * len(columns)][: len(columns)] for row in rows[header + 1 :]]
    return pd.DataFrame(cells, columns=columns, dtype=object)


def spelt_as(name: str, variables: Collection[str]) -> str:
    """The variable that a name in a table stands for, or else the name.

    It may be padded, differ in case or Unicode form, or carry the apostrophe that `write_csv` gives it.
    """
    if name in variables:
        return name
    alike = [known for known in variables if _plain(known) == _plain(name)]
    return alike[0] if len(alike) == 1 else name


def _plain(text: str) -> str:
    return normalize("NFKC", text).casefold().strip().removeprefix("'")


def _sign(value: Any) -> int:
    text = "" if pd.isna(value) else _plain(str(value)).replace("\N{MINUS SIGN}", "-")
    try:
        return SIGN_WORDS[text] if text in SIGN_WORDS else int(np.sign(float(text.replace(",", "."))))
    except ValueError:
        raise InputError(
            f"cannot tell the sign of {value!r} in the true graph: write +, - or a number"
        ) from None


def _signed_links(dataset: xr.Dataset) -> pd.DataFrame:
    """The edges, and the links behind them."""
    edges, links = tables.edges(dataset), tables.links(dataset, dataset["link"].values)
    both = pd.concat([edges, links[links["sign"] != 0].merge(edges[["cause", "effect"]])])
    return both[["cause", "effect", "sign"]]


def _signs(links: pd.DataFrame, variables: set[str]) -> dict[Pair, set[int]]:
    """Without self-links."""
    signs = defaultdict(set)
    for *ends, sign in links.itertuples(index=False):
        cause, effect = (spelt_as(name, variables) for name in ends)
        if cause != effect:
            signs[cause, effect].add(sign)
    if unknown := sorted({name for pair in signs for name in pair} - variables):
        names = ", ".join(map(repr, unknown))
        raise InputError(f"the true graph names variables that the result lacks: {names}")
    return dict(signs)
