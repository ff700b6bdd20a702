"""A result's details: what kind each edge is, why a pair is none, and which drivers lie hidden."""

from __future__ import annotations

import json
from enum import IntEnum
from typing import Any

import numpy as np
import xarray as xr

from causaldask.ensemble.findings import Details, Kind, Reason
from causaldask.io.xarray_shim import lazy_variable

PAIR = ("cause", "effect")
UNRECORDED = -1


def with_details(dataset: xr.Dataset, details: Details | None) -> xr.Dataset:
    """Without `details`, as for the paper's method and for format 1, they are read from the votes."""
    details = details or _from_votes(dataset)
    by_driver, names = ("driver", "effect"), dataset["cause"].values
    described: dict[str, tuple[Any, ...]] = {
        "edge_kind": (PAIR, details.kind, np.int8, "edge: what sort of effect it is"),
        "signed": (PAIR, details.signed, bool, "the sign of the strength says which way the effect goes"),
        "edge_direction": (PAIR, details.direction, float, "probability that the arrow points the right way"),
        "frequency": (PAIR, details.frequency, float, "share of bootstrap replicates that keep the edge"),
        "reason": (PAIR, details.reason, np.int8, "why the pair is no edge; -1 if that was not recorded"),
        "hidden_strength": (by_driver, details.driver_strength, float, "effect size of a hidden driver"),
        "hidden_lag": (by_driver, details.driver_lag, int, "its delay, in time steps"),
        "learner_weight": (("learner", "effect"), details.say, float, "weight in the vote on these causes"),
        "detectable": (("effect",), details.detectable, float, "strength that is found four times in five"),
    }
    flags = {"edge_kind": _flags(Kind), "reason": _flags(Reason)}
    variables = {
        name: as_variable(
            dims,
            values.astype(dtype, copy=False) if isinstance(values, np.ndarray) else values,
            {"long_name": meaning, **flags.get(name, {})},
        )
        for name, (dims, values, dtype, meaning) in described.items()
    }
    # Few edges have such a text, so it is no array.
    when = [[names[cause], names[effect], text] for (cause, effect), text in sorted(details.when.items())]
    return dataset.assign(variables).assign_attrs(when=json.dumps(when))


def as_variable(dims: tuple[str, ...], values: Any, attrs: dict[str, Any]) -> Any:
    """Of a Dataset. What is not yet an array stays so until it is read."""
    return (dims, values, attrs) if isinstance(values, np.ndarray) else lazy_variable(dims, values, attrs)


def in_words(codes: np.ndarray, meanings: type[IntEnum]) -> np.ndarray:
    """The last word, which UNRECORDED picks, is None."""
    return np.array([*(member.name.lower().replace("_", " ") for member in meanings), None], object)[codes]


def _flags(meanings: type[IntEnum]) -> dict[str, Any]:
    """As the CF conventions name codes."""
    words = " ".join(member.name.lower() for member in meanings)
    return {"flag_values": [member.value for member in meanings], "flag_meanings": words}


def _from_votes(dataset: xr.Dataset) -> Details:
    edge, size = dataset["edge"].values, dataset.sizes["cause"]
    reasons = {
        Reason.KEPT: edge,
        Reason.DIRECTION_UNKNOWN: dataset["undirected"].values,
        UNRECORDED: np.isnan(dataset["score"].values),
        Reason.OUTVOTED: dataset["edge_votes"].values > 0,
    }
    return Details(
        kind=np.where(dataset["nonlinear"].values, Kind.CURVE, Kind.LINEAR),
        reason=np.select(list(reasons.values()), list(map(int, reasons)), int(Reason.NOT_SIGNIFICANT)),
        direction=np.where(edge & (dataset["edge_lag"].values > 0), 1.0, np.nan),
        frequency=np.full(edge.shape, np.nan),
        when={},
        driver_strength=np.empty((0, size)),
        driver_lag=np.empty((0, size)),
        say=np.ones((dataset.sizes["learner"], size)),
        detectable=np.full(size, np.nan),
        # A positive strength of a nonlinear edge is only a size.
        signed=(dataset["edge_strength"].values < 0) | ~dataset["nonlinear"].values,
    )
