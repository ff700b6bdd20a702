"""Bring a forecast file of format 1 to format 2.

Its models predict only the last lead and have no intervals. Its "persistence" carries the annual cycle.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from causaldask.execution.store import as_arrays
from causaldask.forecasting.models.intervals import ErrorQuantiles
from causaldask.forecasting.models.layers import Layers
from causaldask.preprocessing.baseline import FittedBaseline
from causaldask.preprocessing.terms import TimeTerms

Arrays = dict[str, np.ndarray]
_PREDICTORS = ("equal", "weighted", "top-half", "persistence", "forest", "climatology")


def from_format_1(arrays: Arrays, described: dict[str, Any]) -> tuple[Arrays, dict[str, Any]]:
    design, record, arrays = dict(described["design"]), described["record"], dict(arrays)
    horizon = design.pop("horizon")
    for number in range(described["models"]):
        arrays |= _model(arrays, f"model{number}.", len(design["classes"]))

    scored = [number for number, name in enumerate(_PREDICTORS) if number < 3 or name in record["skill"]]
    rows = len(arrays["future.positions"])
    arrays["future.values"] = arrays["future.values"][:, scored]
    arrays |= {"future.leads": np.full(rows, horizon), "future.bounds": np.empty((rows, 0, 2))}
    arrays |= {n.replace("future", "recent"): a[:0] for n, a in arrays.items() if n.startswith("future.")}
    arrays |= as_arrays(_normal(arrays), "normal.")
    arrays["widening"] = np.ones((3, 1))

    by_lead = {
        name: {
            "rmse": [skill["rmse"]],
            "correlation": [np.nan],
            "coverage": [np.nan],
            "rows": [skill["rows"]],
        }
        for name, skill in record["skill"].items()
        if name != "forest"
    }
    added = {"units": "", "predictors": [_PREDICTORS[number] for number in scored], "skill_by_lead": by_lead}
    design |= {"leads": [horizon, horizon], "windows": [], "minor": []}
    return arrays, described | {"design": design, "record": record | added}


def _normal(arrays: Arrays) -> FittedBaseline:
    """From harmonics of the year and the day, and a slope per step, all counted from one origin."""
    cycles, slopes = [arrays["normal.annual"], arrays["normal.daily"]], arrays["normal.slopes"]
    pairs = zip(cycles, arrays["normal.periods"], strict=True)
    frequencies = [k / period for cycle, period in pairs for k in range(1, len(cycle) // 2 + 1)]
    # Over a length of 3, a FittedBaseline's time is the steps since its start, less 1.
    coefficients = np.vstack([slopes, slopes, *cycles])
    return FittedBaseline(
        int(arrays["normal.origin"]), 3, TimeTerms(1, np.array(frequencies)), coefficients, runs_on=True
    )


def _model(arrays: Arrays, prefix: str, classes: int) -> Arrays:
    """Trees or layers alone, which predict the change from the mean of any anchors."""
    own = {
        "damping": np.ones(1),
        "relative": arrays[f"{prefix}anchors"],
        "focus": np.arange(arrays[f"{prefix}inputs.centre"].size),
        "share": np.ones(1),
        "layers.classes": np.array(classes),
        **as_arrays(Layers.none(), "linear."),
        **as_arrays(ErrorQuantiles.none(), "quantiles."),
    }
    return {prefix + name: array for name, array in own.items()}
