"""Learners by name: "granger", "dbn:bins=7", "tigramite:pcmciplus:robust_parcorr", "my_module.MyLearner"."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from causaldask.errors import InputError
from causaldask.learners.base import Learner
from causaldask.learners.dbn import DBN
from causaldask.learners.granger import Granger
from causaldask.learners.pcmci import PCMCI
from causaldask.learners.same_step import LPCMCI, PCMCIPlus
from causaldask.learners.with_pgmpy import Pgmpy
from causaldask.learners.with_statsmodels import Statsmodels
from causaldask.learners.with_tigramite import Tigramite

LEARNERS: dict[str, Callable[..., Learner]] = {
    "granger": Granger,
    "pcmci": PCMCI,
    "pcmci-rcot": partial(PCMCI, "rcot"),
    "dbn": DBN,
    "pcmci-plus": PCMCIPlus,
    "lpcmci": LPCMCI,
    "statsmodels": Statsmodels,
    "tigramite": Tigramite,
    "pgmpy": Pgmpy,
}


def resolve(spec: object) -> Learner:
    """The learner for a name with its settings, a learner class or a learner object."""
    if isinstance(spec, str):
        name, *settings = (part.strip() for part in spec.split(":"))
        learner = _build(name, _find(name), settings)
    else:
        learner = _build(spec.__name__, spec, []) if isinstance(spec, type) else spec
    if not isinstance(learner, Learner):
        raise InputError(
            f"{spec!r} is not a learner. Give a name, or an object with a learn(partition) method."
        )
    return learner


def label(learner: Learner) -> str:
    """Its name; for a built-in learner, followed by the settings that differ from that name's."""
    name = str(getattr(learner, "name", type(learner).__name__))
    if name not in LEARNERS or type(plain := LEARNERS[name]()) is not type(learner):
        return name
    changed = [f"{key}={value}" for key, value in vars(learner).items() if value != getattr(plain, key)]
    return ":".join([name, *changed])


def _find(name: str) -> Callable[..., object]:
    if "." in name:
        try:
            found = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"Cannot import the learner {name!r}: {error}. "
                "Install its module, or add its folder to PYTHONPATH."
            ) from error
        if not (isinstance(found, type) and issubclass(found, Learner)):
            raise InputError(f"{name!r} is not a learner. Name a class with a learn(partition) method.")
        return found
    known = name.lower().replace("_", "-")
    if known not in LEARNERS:
        raise InputError(
            f"Unknown learner {name!r}. Choose from: {', '.join(LEARNERS)}, "
            "or name your own class, as in my_module.MyLearner."
        )
    return LEARNERS[known]


def _build(name: str, make: Callable[..., object], settings: list[str]) -> object:
    ordered = [_value(setting) for setting in settings if "=" not in setting]
    pairs = (setting.split("=", 1) for setting in settings if "=" in setting)
    named = {key.strip().replace("-", "_"): _value(text.strip()) for key, text in pairs}
    signature = inspect.signature(make)
    try:
        signature.bind(*ordered, **named)
    except TypeError as error:
        choices = ", ".join(signature.parameters) or "none"
        raise InputError(
            f"Bad settings for the learner {name}: {error}. Its settings are: {choices}."
        ) from error
    return make(*ordered, **named)


def _value(text: str) -> Any:
    """A number, true or false; or else the text itself."""
    for convert in (int, float):
        with suppress(ValueError):
            return convert(text)
    return {"true": True, "false": False}.get(text.lower(), text)
