"""Compare graphs, and first find those that are given as data."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from causaldask.comparison import scoring
from causaldask.comparison.aligning import align
from causaldask.comparison.options import CompareOptions
from causaldask.comparison.result import Comparison
from causaldask.comparison.running import discover_each, opened
from causaldask.comparison.sources import Entrant, as_typed, distinct, entrants
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.result import Result
from causaldask.errors import InputError
from causaldask.execution.provenance import INCIDENTAL
from causaldask.execution.runs import Run
from causaldask.files import check_output
from causaldask.options.base import suggest
from causaldask.options.keywords import takes
from causaldask.wording import counted, listed

MOST_GRAPHS = 2000  # all pairs are scored, which takes time and memory by the square
MOST_DOUBTS = 10
MEANINGS = {
    "precision": "share of the graph's links that the reference matches",
    "recall": "share of the reference's links that the graph matches",
    "f1": "harmonic mean of precision and recall",
    "p_value": "p-value of the difference in strength from the reference",
    "q_value": "the same, adjusted for the false discovery rate within the graph",
}


@takes(CompareOptions)
def compare(graphs: Any, **options: Any) -> Comparison:
    """Compare graphs by the sign, lag and strength of their links.

    Parameters
    ----------
    graphs
        A mapping from names, or a list, of results, their files, or data. Data are anything that `discover`
        takes, and get their graphs in one Dask computation, with the options of `discover`. In a list, a
        pattern stands for each of its files, and "NAME=PATTERN" for all of them as one input.
    """
    settings = CompareOptions.of(options)
    discovery = DiscoverOptions.of({spec.name: options.get(spec.name) for spec in fields(DiscoverOptions)})
    entered = _entered(graphs, settings, discovery)
    names = [entrant.name for entrant in entered]
    reference = names[0] if settings.reference is None else settings.reference
    if reference not in names:
        raise InputError(f"there is no graph {reference!r} to be the reference{suggest(reference, names)}")
    run = Run("compare", as_typed(graphs), settings, [path for entrant in entered for path in entrant.files])
    pending = [entrant for entrant in entered if not isinstance(entrant.given, Result)]
    files = _files_for(pending, settings.save_graphs, run.inputs)
    found = discover_each(run, pending, discovery) if pending else {}
    for name, path in files.items():
        found[name].save(path)
    results = {entrant.name: found.get(entrant.name, entrant.given) for entrant in entered}

    _check_alike(results, reference)
    dataset = _scored(align(results, settings.tolerance), names.index(reference))
    account = [f"{name}: {'; '.join(result.account)}" for name, result in results.items()]
    diagnostics = list(_doubts(results, reference, dataset))
    record = run.record(account, {"reference": reference}, diagnostics=diagnostics)
    return replace(Comparison.of(dataset, record), results=results)


def _entered(graphs: Any, settings: CompareOptions, discovery: DiscoverOptions) -> list[Entrant]:
    given = entrants(graphs)
    idle = discovery.given().keys() - INCIDENTAL - {"alpha"}
    if idle and given and all(isinstance(entrant.given, Result) for entrant in given):
        raise InputError(f"these graphs are found already, so {listed(sorted(idle))} can change nothing")
    by_member = settings.each == "member" or (settings.each is None and len(given) == 1)
    if len(given) == 1:
        given = [given[0]._replace(name="")]
    entered = [each for entrant in given for each in opened(entrant, discovery, by_member)]
    if not 2 <= len(entered) <= MOST_GRAPHS:
        raise InputError(
            f"a comparison takes from 2 to {MOST_GRAPHS:,} results, inputs or members, not {len(entered):,}"
        )
    names = distinct([entrant.name for entrant in entered])
    return [entrant._replace(name=name) for entrant, name in zip(entered, names, strict=True)]


def _files_for(pending: list[Entrant], folder: str | None, inputs: list[str]) -> dict[str, Path]:
    """Where to save each graph, checked before any is found."""
    if folder is None:
        return {}
    root = Path(folder).expanduser()
    root.mkdir(parents=True, exist_ok=True)
    stems = distinct([re.sub(r"[^\w.+-]+", "_", entrant.name) for entrant in pending])
    return {
        entrant.name: check_output(root / f"{stem}.nc", [".nc"], inputs)
        for entrant, stem in zip(pending, stems, strict=True)
    }


def _check_alike(results: Mapping[str, Result], reference: str) -> None:
    known = results[reference]
    for name, result in results.items():
        if len({*result.variables} & {*known.variables}) < 2:
            raise InputError(
                f"{name} and {reference} do not share two variables: one has {listed(result.variables)} and "
                f"the other {listed(known.variables)}. Give the same variable the same name"
            )
        if (step := _step(result)) and (wanted := _step(known)) and step != wanted:
            raise InputError(
                f"{name} has steps of {step} but {reference} of {wanted}, so their lags mean different "
                "things: resample them to one step"
            )


def _step(result: Result) -> str | None:
    """As the account gives it. None for rows without times."""
    found = re.search(r"\d steps? of ([^,\n]+)", "\n".join(result.account))
    return found[1] if found else None


def _scored(aligned: xr.Dataset, reference: int) -> xr.Dataset:
    scores = {
        ("graph", "reference"): scoring.skill(aligned),
        ("graph", "link"): scoring.differences(aligned, reference),
    }
    variables = {
        name: (dims, values, {"long_name": MEANINGS[name]})
        for dims, arrays in scores.items()
        for name, values in arrays.items()
    }
    return aligned.assign(variables).assign_coords(reference=aligned["graph"].values)


def _doubts(results: Mapping[str, Result], reference: str, dataset: xr.Dataset) -> Iterator[str]:
    known = set(results[reference].variables)
    if unlike := [name for name, result in results.items() if set(result.variables) != known]:
        yield f"{listed(unlike)}: only the variables shared with {reference} are compared"
    if bare := [
        name for name, result in results.items() if np.isnan(result.dataset["link_low"].values).all()
    ]:
        yield f"{listed(bare)}: no confidence intervals, so no strength was tested"
    if not dataset["kept"].sel(graph=reference).any():
        yield f"{reference} has no link, so only a graph without links can match it"
    doubted = defaultdict(list)
    for name, result in results.items():
        for line in result.diagnostics:
            doubted[line].append(name)
    yield from (f"{listed(names)}: {line}" for line, names in islice(doubted.items(), MOST_DOUBTS))
    if len(doubted) > MOST_DOUBTS:
        yield f"the graphs have {counted(len(doubted) - MOST_DOUBTS, 'more diagnostic')}: see each result"
