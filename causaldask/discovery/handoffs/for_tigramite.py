"""The graph in tigramite's notation."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from causaldask.discovery.handoffs.acyclic import acyclic_links
from causaldask.errors import InputError

UNDIRECTED_MARKS = {"keep": "o-o", "confounded": "<->", "orient": "", "drop": ""}


def to_tigramite(dataset: xr.Dataset, undirected: str) -> dict[str, Any]:
    if undirected not in UNDIRECTED_MARKS:
        raise InputError(f"undirected must be one of {', '.join(UNDIRECTED_MARKS)}, not {undirected!r}")
    links = dataset["link"].values if undirected == "keep" else acyclic_links(dataset, undirected == "orient")
    graph = np.zeros(links.shape, "<U3")
    graph[dataset["undirected"].values, 0] = UNDIRECTED_MARKS[undirected]
    graph[links] = "-->"
    # Tigramite states a same-step link from both of its ends, with one value.
    forward = links[..., 0]
    graph[forward.T, 0] = "<--"
    graph[forward & forward.T, 0] = "o-o"
    values = np.nan_to_num(dataset["link_strength"].values).astype(float)
    # Tigramite colours a link by its value, so one with no sign gets none.
    values[links & ~dataset["signed"].values[..., None]] = 0
    same_step = values[..., 0]
    upper = np.triu(np.where(forward.T & ~forward, same_step.T, same_step), 1)
    values[..., 0] = upper + upper.T
    return {"graph": graph, "val_matrix": values, "var_names": list(dataset["cause"].values)}
