"""Fit one block's model, and cross-validate it in time order."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import pairwise
from time import thread_time

import numpy as np

from causaldask.forecasting.models.layers import Layers, Network, fit_linear
from causaldask.forecasting.models.model import Model, Scaling, from_level
from causaldask.forecasting.models.scoring import as_prediction, squared_errors
from causaldask.forecasting.models.trees import Trees, grow_forest, grow_tree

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


def train(
    kind: str,
    x: np.ndarray,
    y: np.ndarray,
    classes: int,
    seed: int,
    validate: bool = True,
    drifting: Sequence[int] = (),
) -> Model:
    """`y` holds numbers or, with `classes` above 0, class numbers.

    `drifting` are the columns of the target's own past, if its level may go where training never was.
    """
    if len(x) < FEWEST_ROWS:
        return Model.none(len(x))
    load_library()
    started, mean = thread_time(), as_prediction(y, max(classes, 1)).mean(axis=0)
    anchors = _anchors(x, y, np.array(drifting, np.int64))
    x, level = from_level(x, anchors)
    x, y, inputs, outputs = _scaled(x, y - level, classes)
    trainers = _candidates(x, y, classes, seed) if kind == "best" else {kind: _trainer(kind, classes, seed)}
    errors = {name: cross_validate(fit, x, y) for name, fit in trainers.items() if validate}
    kind = _winner(errors) if kind == "best" else kind
    body = trainers[kind](x, y)
    trees, layers = (body, Layers.none()) if isinstance(body, Trees) else (Trees.none(), body)
    # A target that never moves, as from a stuck sensor, is predicted perfectly and proves nothing.
    error = float(errors[kind].mean() ** 0.5 * outputs.spread[0]) if validate and np.ptp(y) else np.nan
    return Model(kind, len(x), error, thread_time() - started, mean, anchors, inputs, outputs, trees, layers)


def _scaled(x: np.ndarray, y: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray, Scaling, Scaling]:
    inputs = Scaling.of(x)
    outputs = Scaling(np.zeros(classes), np.ones(classes)) if classes else Scaling.of(y[:, None])
    return inputs.apply(x), y.astype(int) if classes else outputs.apply(y[:, None])[:, 0], inputs, outputs


def _anchors(x: np.ndarray, y: np.ndarray, drifting: np.ndarray) -> np.ndarray:
    """A model of the change from the latest level works at any level. That is worth a little error."""

    def error(anchors: np.ndarray) -> float:
        relative, level = from_level(x, anchors)
        features, target, _, outputs = _scaled(relative, y - level, 0)
        return cross_validate(partial(fit_linear, 0), features, target).mean() ** 0.5 * outputs.spread[0]

    return drifting if len(drifting) and error(drifting) <= 1.1 * error(drifting[:0]) else drifting[:0]


def cross_validate(trainer: Trainer, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The squared error of each row of FOLDS consecutive folds, each predicted from the rows before it."""
    cuts = [len(x) - len(x) // (FOLDS + 1) * folds for folds in range(FOLDS, -1, -1)]
    return np.concatenate([_fold_errors(trainer, x, y, start, stop) for start, stop in pairwise(cuts)])


def _fold_errors(trainer: Trainer, x: np.ndarray, y: np.ndarray, start: int, stop: int) -> np.ndarray:
    return squared_errors(trainer(x[:start], y[:start]).predict(x[start:stop]), y[start:stop])


def _winner(errors: Mapping[str, np.ndarray]) -> str:
    """The kind with the least error. The linear model stays unless it loses by more than chance."""
    least = min(errors, key=lambda kind: errors[kind].mean())
    gain = errors["linear"] - errors[least]
    return least if gain.mean() > 2 * gain.std() / len(gain) ** 0.5 else "linear"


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
            _fold_errors(trainers[kind], x, y, start, start + _TRIAL_ROWS).sum()
            for kind in ("network", "forest")
        )
        # With more rows the network gains more than the forest does, and costs far less.
        del trainers["network" if forest < 0.9 * network else "forest"]
    return trainers
