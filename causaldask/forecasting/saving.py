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
from causaldask.forecasting.design import Design
from causaldask.forecasting.ensemble import BlockEnsemble, Predictions
from causaldask.forecasting.migrating import from_format_1
from causaldask.forecasting.models.model import BlockModel
from causaldask.forecasting.options import MOST_HORIZON
from causaldask.options.blocks import HEURISTICS
from causaldask.preprocessing.baseline import FittedBaseline

FORMAT = 2
SUFFIX = ".safetensors"
_VERSION = "causaldask_forecast_format"


def write(
    path: Path, ensemble: BlockEnsemble, record: dict[str, Any], future: Predictions, recent: Predictions
) -> None:
    design = ensemble.design
    described = {
        name: getattr(design, name) for name in ("target", "features", "classes", "windows", "minor")
    }
    described["leads"] = design.leads[0], design.leads[-1]
    text = json.dumps({"design": described, "models": len(ensemble.models), "record": record})
    arrays = as_arrays(design.normal, "normal.") | as_arrays(future, "future.") | as_arrays(recent, "recent.")
    arrays["widening"] = np.ascontiguousarray(ensemble.widening)
    for number, model in enumerate(ensemble.models):
        arrays |= as_arrays(model, f"model{number}.")
    arrays |= {"description": np.frombuffer(text.encode(), np.uint8), _VERSION: np.array(FORMAT)}
    path.write_bytes(safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)}))


def read(path: PathLike) -> tuple[BlockEnsemble, dict[str, Any], Predictions, Predictions]:
    """What `write` was given. Call it inside `refusing`."""
    if not (source := Path(path).expanduser()).is_file():
        raise InputError(f"there is no file '{path}'")
    arrays = safetensors.numpy.load(source.read_bytes())
    if (version := arrays[_VERSION].item()) > FORMAT:
        raise InputError(f"'{path}' has format {version}: upgrade causaldask to open it")
    if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
        raise ValueError("its checksum does not match")
    described = json.loads(arrays["description"].tobytes())
    if version == 1:
        arrays, described = from_format_1(arrays, described)
    design = _design(from_arrays(FittedBaseline, arrays, "normal."), described["design"])
    models = tuple(
        from_arrays(BlockModel, arrays, f"model{number}.") for number in range(described["models"])
    )
    shapes = {(bool(m.kind), m.inputs.centre.size, m.damping.size, m.mean.size) for m in models}
    leads, widening = len(design.leads), arrays["widening"]
    if shapes != {(True, design.width, leads, design.outputs)} or widening.shape != (len(HEURISTICS), leads):
        raise ValueError("its models do not fit its features")
    future, recent = (from_arrays(Predictions, arrays, prefix) for prefix in ("future.", "recent."))
    return BlockEnsemble(design, models, widening), described["record"], future, recent


@contextmanager
def refusing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise InputError(f"'{path}' is not a saved forecast, or is damaged: {error!s:.200}") from None


def _design(normal: FittedBaseline, described: dict[str, Any]) -> Design:
    features, minor = (
        tuple((str(n), int(lag)) for n, lag in described[key]) for key in ("features", "minor")
    )
    (first, horizon), windows = map(int, described["leads"]), tuple(map(int, described["windows"]))
    classes = tuple(map(float, described["classes"]))
    design = Design(
        str(described["target"]), features, range(first, horizon + 1), classes, normal, windows, minor
    )
    in_range = 0 <= first <= horizon <= min(MOST_HORIZON, *(lag for _, lag in features))
    in_range &= all(0 < window <= MOST_HORIZON for window in windows)
    if not in_range or (not horizon and design.reach) or normal.at(0, 2).shape != (2, len(design.variables)):
        raise ValueError("its features are out of range")
    return design


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return np.frombuffer(
        bytes.fromhex(digest(*(x for item in sorted(arrays.items()) for x in item))), np.uint8
    )
