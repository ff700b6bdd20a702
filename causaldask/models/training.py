"""Fit one block's model, and cross-validate it in time order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from itertools import pairwise
from time import thread_time

import numpy as np

from causaldask.models.layers import Layers, Network, fit_linear
from causaldask.models.model import Model, Scaling
from causaldask.models.scoring import as_prediction, squared_error
from causaldask.models.trees import Trees, grow_forest, grow_tree

FOLDS = 5
FEWEST_ROWS = 3 * (FOLDS + 1)
_TRIAL_ROWS = 4096
Trainer = Callable[[np.ndarray, np.ndarray], Trees | Layers]


def load_library() -> None:
    """Import scikit-learn in one order, so that threads do not race to, and no model is charged the time."""
    for name in ("ensemble", "linear_model", "neural_network"):
        import_module(f"sklearn.{name}")


def deal(shares: Mapping[str, float], count: int) -> list[str]:
    """A kind per block. Every leading run of blocks keeps to the shares, so new blocks change no old one."""
    dealt, counts = [], dict.fromkeys(shares, 0)
    for number in range(1, count + 1):
        owed = {kind: round(share * number - counts[kind], 9) for kind, share in shares.items()}
        dealt.append(max(owed, key=owed.__getitem__))
        counts[dealt[-1]] += 1
    return dealt


def train(kind: str, x: np.ndarray, y: np.ndarray, classes: int, seed: int, validate: bool = True) -> Model:
    """`y` holds numbers or, with `classes` above 0, class numbers."""
    if len(x) < FEWEST_ROWS:
        return Model.none(len(x))
    load_library()
    started = thread_time()
    mean = as_prediction(y, max(classes, 1)).mean(axis=0)
    inputs = Scaling.of(x)
    outputs = Scaling(np.zeros(classes), np.ones(classes)) if classes else Scaling.of(y[:, None])
    x, y = inputs.apply(x), y.astype(int) if classes else outputs.apply(y[:, None])[:, 0]
    trainers = _candidates(x, y, classes, seed) if kind == "best" else {kind: _trainer(kind, classes, seed)}
    errors = {name: cross_validate(fit, x, y) if validate else np.nan for name, fit in trainers.items()}
    kind = min(errors, key=errors.__getitem__)
    body = trainers[kind](x, y)
    trees, layers = (body, Layers.none()) if isinstance(body, Trees) else (Trees.none(), body)
    # A target that never moves, as from a stuck sensor, is predicted perfectly and proves nothing.
    error = float(errors[kind] * outputs.spread[0]) if np.ptp(y) else np.nan
    return Model(kind, len(x), error, thread_time() - started, mean, inputs, outputs, trees, layers)


def cross_validate(trainer: Trainer, x: np.ndarray, y: np.ndarray) -> float:
    """The RMSE over FOLDS consecutive folds, each predicted from the rows before it alone."""
    cuts = [len(x) - len(x) // (FOLDS + 1) * folds for folds in range(FOLDS, -1, -1)]
    squares = sum(_fold_error(trainer, x, y, start, stop) for start, stop in pairwise(cuts))
    return float(np.sqrt(squares / (len(x) - cuts[0])))


def _fold_error(trainer: Trainer, x: np.ndarray, y: np.ndarray, start: int, stop: int) -> float:
    return squared_error(trainer(x[:start], y[:start]).predict(x[start:stop]), y[start:stop])


def _trainer(kind: str, classes: int, seed: int) -> Trainer:
    if kind == "network":
        return Network(classes, seed)
    if kind == "linear":
        return partial(fit_linear, classes)
    return partial(grow_forest if kind == "forest" else grow_tree, classes, seed)


def _candidates(x: np.ndarray, y: np.ndarray, classes: int, seed: int) -> dict[str, Trainer]:
    """In a large block, a trial within the first fold leaves only one of the two costly kinds."""
    trainers = {kind: _trainer(kind, classes, seed) for kind in ("linear", "network", "forest")}
    if len(x) > 2 * _TRIAL_ROWS:
        start = min(len(x) // (FOLDS + 1), _TRIAL_ROWS)
        network, forest = (
            _fold_error(trainers[kind], x, y, start, start + _TRIAL_ROWS) for kind in ("network", "forest")
        )
        # With more rows the network gains more than the forest does, and costs far less.
        del trainers["network" if forest < 0.9 * network else "forest"]
    return trainers
