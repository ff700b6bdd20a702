"""Put names on a vote's findings, as the result's Dataset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import xarray as xr

from causaldask.discovery.details import PAIR, as_variable, with_details
from causaldask.ensemble.findings import Estimates, Findings
from causaldask.output.result import as_attributes

FORMAT = 2
LINK = (*PAIR, "lag")
VOTE_CODES = "1 in favour, 0 against, -1 abstains"
MEANINGS = {
    "kept": "is in the graph",
    "strength": "effect size, from -1 to 1",
    "low": "lower end of the strength's 95% confidence interval",
    "high": "upper end of the strength's 95% confidence interval",
    "p_value": "p-value; adjusted for the false discovery rate by the default method",
    "votes": "number of learners in favour",
    "stability": "share of partitions in favour",
}


@dataclass(frozen=True)
class Labels:
    """The names along each dimension. A partition is (first time, last time, rows)."""

    variables: Sequence[str]
    learners: Sequence[str]
    partitions: Sequence[tuple[str, str, int]]


def label(findings: Findings, labels: Labels, attributes: Mapping[str, Any]) -> xr.Dataset:
    by_partition = ("learner", "partition")
    variables = {
        **_estimates("edge", PAIR, findings.edges),
        "edge_lag": (PAIR, findings.lag, _meaning("edge: delay of its strongest link, in time steps")),
        "score": (PAIR, findings.score, _meaning("ranks every pair, kept or not: higher is likelier")),
        "nonlinear": (PAIR, findings.nonlinear, _meaning("the edge needs nonlinear terms")),
        "undirected": (PAIR, findings.undirected, _meaning("same-step link of unknown direction")),
        **_estimates("link", LINK, findings.links),
        "verdict": (("learner", *PAIR), findings.verdicts, _meaning(f"a learner's vote: {VOTE_CODES}")),
        "ballot": (
            (*by_partition, *PAIR),
            findings.ballots,
            _meaning(f"its vote in a partition: {VOTE_CODES}"),
        ),
        "ballot_strength": ((*by_partition, *PAIR), findings.ballot_strengths, _meaning("effect size there")),
        "forecast_error": (
            by_partition,
            findings.errors,
            _meaning("cross-validated RMSE, in standard deviations"),
        ),
        "weight": (by_partition, findings.weights, _meaning("weight of the partition in the vote")),
    }
    starts, ends, rows = zip(*labels.partitions, strict=True)
    names = np.array(labels.variables, object)
    coordinates = {
        "cause": names,
        "effect": names,
        "lag": np.arange(findings.links.kept.shape[2]),
        "learner": np.array(labels.learners, object),
        "partition_start": ("partition", np.array(starts, object)),
        "partition_end": ("partition", np.array(ends, object)),
        "partition_rows": ("partition", np.array(rows)),
    }
    dataset = xr.Dataset(
        {name: as_variable(*own) for name, own in variables.items()},
        coordinates,
        as_attributes("Result", FORMAT, attributes),
    )
    return with_details(dataset, findings.details)


def _estimates(kind: str, dims: tuple[str, ...], estimates: Estimates) -> dict[str, Any]:
    return {
        kind if spec.name == "kept" else f"{kind}_{spec.name}": (
            dims,
            getattr(estimates, spec.name),
            _meaning(f"{kind}: {MEANINGS[spec.name]}"),
        )
        for spec in fields(estimates)
    }


def _meaning(text: str) -> dict[str, str]:
    return {"long_name": text}
