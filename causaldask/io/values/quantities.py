"""Angles and running totals, which a regression cannot take as they are stored."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from causaldask.io.values.flags import mask_known_flags, remark_on_flags

_DIRECTION = re.compile(
    r"direction|richtung|bearing|azimuth|heading|(?<![a-z])(w(ind)?_?dir|dir|m?wd|d{1,3}|ddvec|drct|wdf\d)(?![a-z])"
)
_ACCUMULATED = re.compile(r"(?<![a-z])(cum|acc)(um)?(ul\w*|sum)?(?![a-z])|running[ _]?(total|sum)|to[ _]date")
_SECTORS = 36
_RARE = 0.03  # of the bearings, within 30 degrees of the cut; even directions put 0.17 there


class Conversion(NamedTuple):
    """A variable made from a stored one. With `looks_back`, `apply` needs the step before."""

    name: str
    note: str
    apply: Callable[[np.ndarray], np.ndarray]
    looks_back: bool = False


def is_declared(name: str, attrs: Mapping[str, Any]) -> bool:
    """Whether its name or CF attributes say that a variable may be an angle or a running total."""
    described = _described(name, attrs)
    return bool(_DIRECTION.search(described) or _ACCUMULATED.search(described))


def conversions(
    name: str, sample: np.ndarray, attrs: Mapping[str, Any] | None = None, flags: tuple[float, ...] = ()
) -> list[Conversion]:
    """What to use in place of a variable; nothing if it will do as it is.

    The sample has consecutive values, with NaN for flags. The conversions mask flags, `flags` among them.
    """
    values, described = sample[~np.isnan(sample)], _described(name, attrs or {})
    if len(values) < 20:
        return []
    found = _angle(name, values, bool(_DIRECTION.search(described)))
    found = found or _running_total(name, values, bool(_ACCUMULATED.search(described)))
    known = flags, float(values.min()), float(values.max())
    return [made._replace(apply=partial(_masked, name, made.apply, known)) for made in found]


def _masked(
    name: str, apply: Callable[[np.ndarray], np.ndarray], known: tuple[Any, ...], stored: np.ndarray
) -> np.ndarray:
    values = np.array(stored, np.float64)
    remark_on_flags(mask_known_flags(values, *known), f"in {name}")
    return apply(values)


def _described(name: str, attrs: Mapping[str, Any]) -> str:
    words = " ".join([name, *(str(attrs.get(key, "")) for key in ("standard_name", "long_name"))])
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", words).lower()


def _angle(name: str, values: np.ndarray, named: bool) -> list[Conversion]:
    """Bearings that cross the end of their scale are cut where they are rarest, or else split in two."""
    low, high = values.min(), values.max()
    turn = 2 * np.pi if named and high < 6.3 else 360.0
    first = 0.0 if low >= 0 else -turn / 2
    if not (first <= low < first + turn / 12 and first + turn * 11 / 12 < high <= first + turn):
        return []
    steps = np.diff(values)
    # Without a name to go by, the short way round must be far shorter. For unrelated values the ratio is 0.5.
    if not named and np.mean(((steps + turn / 2) % turn - turn / 2) ** 2) > 0.3 * np.mean(steps**2):
        return []
    sectors = np.bincount((values % turn / turn * _SECTORS).astype(int) % _SECTORS, minlength=_SECTORS)
    if not named and np.count_nonzero(sectors) < 6:
        return []
    near = np.sum([np.roll(sectors, shift) for shift in range(-2, 4)], axis=0) / len(values)
    opposite = np.angle(-np.exp(2j * np.pi * values / turn).sum()) / (2 * np.pi) * _SECTORS
    distance = np.abs((np.arange(_SECTORS) - opposite + _SECTORS / 2) % _SECTORS - _SECTORS / 2)
    rarest = int(np.lexsort((distance, near))[0])
    if near[rarest] <= _RARE:
        cut = rarest * turn / _SECTORS
        note = f"{name} is a direction: measured from {cut:.4g} to {cut + turn:.4g}, so that it does not jump"
        return [Conversion(name, note, partial(_from_cut, cut=cut, turn=turn))]
    note = f"{name} is a direction that goes all the way round: used its sine and cosine"
    return [
        Conversion(f"{name}_{part.__name__}", note, partial(_component, part=part, turn=turn))
        for part in (np.sin, np.cos)
    ]


def _bearings(values: np.ndarray, turn: float) -> np.ndarray:
    """What lies off the scale is a code, such as 990 for a variable wind."""
    return np.where((values >= -turn / 2) & (values <= turn), values, np.nan)


def _from_cut(values: np.ndarray, cut: float, turn: float) -> np.ndarray:
    return (_bearings(values, turn) - cut) % turn + cut


def _component(values: np.ndarray, part: np.ufunc, turn: float) -> np.ndarray:
    return part(_bearings(values, turn) * (2 * np.pi / turn))


def _running_total(name: str, values: np.ndarray, named: bool) -> list[Conversion]:
    """A variable that never falls, except to start again from zero."""
    steps = np.diff(values)
    falls = steps < 0
    if falls.mean() > (0.3 if named else 0.1) or values.min() < 0:
        return []
    rises, before, after = steps[~falls], values[:-1][falls], values[1:][falls]
    restarts = (after <= rises.max()) & (2 * after <= before)
    if len(np.unique(rises.round(9))) < 4 or np.count_nonzero(~restarts) > len(restarts) / 5:
        return []
    # A steep trend never falls either. But its steps are smooth, or undo each other as its noise does.
    centred = rises - rises.mean()
    irregular = -0.25 < centred[1:] @ centred[:-1] / (centred @ centred) < 0.98
    # Showers rise from zero and fall to it too, but they do not stay up.
    lasting = np.count_nonzero(values) > 7 * len(restarts)
    grown = values[0] <= 3 * rises.max() or len(values) >= 200
    if not (named or (lasting and (len(restarts) > 1 or (irregular and grown)))):
        return []
    note = f"{name} is cumulative, a running total: used its increase at each step"
    return [Conversion(name, note, _increments, looks_back=True)]


def _increments(values: np.ndarray) -> np.ndarray:
    """After a restart the total is the increase itself. A slight fall is a correction, and is left out."""
    steps = np.diff(values, prepend=np.nan)
    restarted = np.where(values <= -steps, values, np.nan)
    return np.where(steps < 0, restarted, steps)
