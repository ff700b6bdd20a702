"""An ensemble as one safetensors file: plain arrays, and a description in JSON, under a checksum."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from causaldask.errors import InputError
from causaldask.execution.store import as_arrays, digest, from_arrays
from causaldask.files import PathLike
from causaldask.forecasting.models.model import Model
from causaldask.forecasting.options import MOST_HORIZON
from causaldask.forecasting.tasks.design import Design, Normal
from causaldask.forecasting.tasks.predicting import Ensemble, Predictions

FORMAT = 1
SUFFIX = ".safetensors"
_VERSION = "causaldask_forecast_format"


def write(path: Path, ensemble: Ensemble, future: Predictions, record: dict[str, Any]) -> None:
    design = ensemble.design
    described = {name: getattr(design, name) for name in ("target", "features", "horizon", "classes")}
    text = json.dumps({"design": described, "models": len(ensemble.models), "record": record})
    arrays = as_arrays(design.normal, "normal.") | as_arrays(future, "future.")
    for number, model in enumerate(ensemble.models):
        arrays |= as_arrays(model, f"model{number}.")
    arrays |= {"description": np.frombuffer(text.encode(), np.uint8), _VERSION: np.array(FORMAT)}
    path.write_bytes(safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)}))


def read(path: PathLike) -> tuple[Ensemble, Predictions, dict[str, Any]]:
    """Call it inside `refusing`."""
    if not (source := Path(path).expanduser()).is_file():
        raise InputError(f"there is no file '{path}'")
    arrays = safetensors.numpy.load(source.read_bytes())
    if (version := arrays[_VERSION].item()) > FORMAT:
        raise InputError(f"'{path}' has format {version}: upgrade causaldask to open it")
    if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
        raise ValueError("its checksum does not match")
    described = json.loads(arrays["description"].tobytes())
    design = _design(from_arrays(Normal, arrays, "normal."), **described["design"])
    models = tuple(from_arrays(Model, arrays, f"model{number}.") for number in range(described["models"]))
    shapes = {(bool(model.kind), model.inputs.centre.size, model.mean.size) for model in models}
    if shapes != {(True, design.width, design.outputs)}:
        raise ValueError("its models do not fit its features")
    return Ensemble(design, models), from_arrays(Predictions, arrays, "future."), described["record"]


@contextmanager
def refusing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise InputError(f"'{path}' is not a saved forecast, or is damaged: {error!s:.200}") from None


def _design(normal: Normal, target: str, features: list[Any], horizon: int, classes: list[float]) -> Design:
    lagged = tuple((str(name), int(lag)) for name, lag in features)
    design = Design(str(target), lagged, int(horizon), tuple(map(float, classes)), normal)
    in_range = 0 <= design.horizon <= min(MOST_HORIZON, *(lag for _, lag in lagged))
    if not in_range or (not horizon and design.reach) or normal.at(0, 2).shape != (2, len(design.variables)):
        raise ValueError("its features are out of range")
    return design


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return np.frombuffer(
        bytes.fromhex(digest(*(x for item in sorted(arrays.items()) for x in item))), np.uint8
    )
