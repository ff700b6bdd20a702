"""The names in a network's dataset."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

DIM = "teleconnection"
ENDS = {"from": "source", "to": "target"}
COLUMNS: dict[str, tuple[Any, str]] = {
    "from_lat": (float, "latitude of the source's centre"),
    "from_lon": (float, "longitude of the source's centre"),
    "to_lat": (float, "latitude of the target's centre"),
    "to_lon": (float, "longitude of the target's centre"),
    "lag": ("int32", "delay, in time steps"),
    "strength": (float, "partial correlation, given the local past and the other teleconnections"),
    "p_value": (float, "p-value, allowing for the search over all patches and lags"),
    "coefficient": (float, "the target's anomaly for one unit of the source's"),
    "samples": ("int32", "time steps in the test"),
    "from_patch": (str, "name of the source's series"),
    "to_patch": (str, "name of the target's series"),
    "from_field": (str, "field of the source"),
    "to_field": (str, "field of the target"),
}


def suffixes(fields: Sequence[str]) -> list[str]:
    """What ends the names of each field's variables: nothing if there is one field, else its name."""
    if len(fields) == 1:
        return [""]
    own = ["_" + re.sub(r"\W", "_", name) for name in fields]
    return [name + f"_{number + 1}" * (own.count(name) > 1) for number, name in enumerate(own)]
