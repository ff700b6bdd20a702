"""Fit one block's model, and cross-validate it in time order."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from time import thread_time
from typing import Any

import numpy as np

from causaldask.forecasting.models.examples import (
    FEWEST_ROWS,
    FOLDS,
    ColumnRoles,
    Examples,
    Standardised,
    Trainer,
    cross_validate,
)
from causaldask.forecasting.models.intervals import ErrorQuantiles
from causaldask.forecasting.models.layers import NetworkTrainer
from causaldask.forecasting.models.model import BlockModel
from causaldask.forecasting.models.scaling import ColumnScales
from causaldask.forecasting.models.scoring import as_prediction
from causaldask.forecasting.models.trees import Trees, grow_forest, grow_tree

_TRIAL_ROWS, _TRIAL_VALUES = 4096, 2**16
_BLENDED_LEADS = 12  # a network or forest costs more with each lead, and seldom helps at a long one
_GAIN_BATCHES = 20  # runs of rows, whose mean gains are nearly independent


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
    kind: str, examples: Examples, roles: ColumnRoles, classes: int, seed: int, validate: bool = True
) -> BlockModel:
    """`classes` is 0 for numbers. Without `validate`, the model has neither an error nor intervals."""
    if (rows := int((~np.isnan(examples.y)).sum(axis=0).min())) < FEWEST_ROWS:
        return BlockModel(rows=rows)
    load_library()
    started, outputs = thread_time(), max(classes, 1)
    data = Standardised.of(examples, roles, classes)
    wanted = as_prediction(data.y, outputs)
    kind, parts, hindcast = _fit(kind, data, wanted, roles, seed, validate)
    if hindcast is not None:
        parts |= _judge(examples, (wanted[-len(hindcast) :] - hindcast), data.outputs)
    return BlockModel(
        kind=kind,
        rows=rows,
        mean=np.nanmean(as_prediction(examples.y[:, -1], outputs), axis=0),
        damping=data.damping,
        anchors=roles.anchors,
        relative=data.relative,
        inputs=data.inputs,
        outputs=data.outputs,
        seconds=thread_time() - started,
        **parts,
    )


def _fit(
    kind: str, data: Standardised, wanted: np.ndarray, roles: ColumnRoles, seed: int, validate: bool
) -> tuple[str, dict[str, Any], np.ndarray | None]:
    """The kind that it turned out to be, the fields of its model, and its cross-validated predictions."""
    leads, outputs = wanted.shape[1:]
    parts: dict[str, Any] = {}
    hindcast = None
    if kind in ("best", "linear") or np.isnan(wanted).any():
        fit_linear = data.linear_trainer(roles)
        parts["linear"] = fit_linear(data.x, data.y)
        hindcast = cross_validate(fit_linear, data.x, data.y).reshape(-1, leads, outputs)
    if kind == "linear":
        return kind, parts, hindcast

    first = min(leads, _BLENDED_LEADS) if kind == "best" else leads
    x, y = data.x.take(roles.focus, axis=1), wanted[:, :first].reshape(len(wanted), -1)
    if np.isnan(y).any():  # trees and networks need every lead of a row
        y = np.where(np.isnan(y), parts["linear"].predict(data.x)[:, : y.shape[1]], y)
    trainers = _candidates(x, y, seed) if kind == "best" else {kind: _trainer(kind, seed)}
    tried = {n: cross_validate(t, x, y).reshape(-1, first, outputs) for n, t in trainers.items() if validate}
    if kind == "best" and hindcast is not None:
        kind, share = _blend(tried, hindcast[:, :first], wanted[-len(hindcast) :, :first])
        if kind == "linear":
            return kind, parts, hindcast
        hindcast[:, :first] += share[:, None] * (tried[kind] - hindcast[:, :first])
    else:
        parts, share, hindcast = {}, np.ones(leads), tried.get(kind)
    body = trainers[kind](x, y)
    parts |= {"trees" if isinstance(body, Trees) else "layers": body, "focus": roles.focus, "share": share}
    return kind, parts, hindcast


def _trainer(kind: str, seed: int) -> Trainer:
    if kind == "network":
        return NetworkTrainer(seed)
    return partial(grow_forest if kind == "forest" else grow_tree, seed)


def _candidates(x: np.ndarray, y: np.ndarray, seed: int) -> dict[str, Trainer]:
    """In a large block, a trial within the first fold leaves only one of the two costly kinds."""
    trainers = {kind: _trainer(kind, seed) for kind in ("network", "forest")}
    if len(x) > 2 * _TRIAL_ROWS or x.size > _TRIAL_VALUES:
        start = min(len(x) // (FOLDS + 1), _TRIAL_ROWS)
        later = slice(start, start + _TRIAL_ROWS)
        network, forest = (
            np.square(fit(x[:start], y[:start]).predict(x[later]) - y[later]).sum()
            for fit in trainers.values()
        )
        # With more rows the network gains more than the forest does, and costs far less.
        del trainers["network" if forest < 0.9 * network else "forest"]
    return trainers


def _blend(tried: Mapping[str, np.ndarray], linear: np.ndarray, wanted: np.ndarray) -> tuple[str, np.ndarray]:
    """The kind that helps the linear model most, and its weight by lead: zero where that may be chance."""
    errors = np.nan_to_num(wanted - linear).astype(float)
    best, most = ("linear", np.zeros(0)), 0.0
    for kind, predicted in tried.items():
        change = np.where(np.isnan(wanted), 0, predicted - linear)
        share = ((errors * change).sum(axis=(0, 2)) / (np.square(change).sum(axis=(0, 2)) + 1e-30)).clip(0, 1)
        gain = (np.square(errors) - np.square(errors - share[:, None] * change)).sum(axis=2)
        batches = np.array([rows.sum(axis=0) for rows in np.array_split(gain, _GAIN_BATCHES)])
        is_real = batches.mean(axis=0) > 2 * batches.std(axis=0, ddof=1) / _GAIN_BATCHES**0.5
        if (total := gain[:, is_real].sum()) > most:
            best, most = (kind, share * is_real), total
    return best


def _judge(examples: Examples, scaled_errors: np.ndarray, outputs: ColumnScales) -> dict[str, Any]:
    """The model's error and, for numbers, its intervals."""
    errors = scaled_errors * outputs.spread.reshape(scaled_errors.shape[1:])
    # A target that never moves, as from a stuck sensor, is predicted perfectly and proves nothing.
    moves = np.nanmax(examples.y) > np.nanmin(examples.y)
    error = float(np.nanmean(np.square(errors).sum(axis=2))) ** 0.5 if moves else np.nan
    if errors.shape[2] > 1:
        return {"error": error}
    # The first fold's model had a sixth of the rows, so its errors overstate those of the whole.
    errors = errors[len(errors) // FOLDS :, :, 0]
    observed = examples.y[-len(errors) :] + examples.normal[-len(errors) :]
    return {"error": error, "quantiles": ErrorQuantiles.of(observed - errors, errors)}
