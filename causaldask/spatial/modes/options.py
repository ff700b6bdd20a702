"""The options of `modes`."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.discovery.options import DiscoverOptions
from causaldask.errors import InputError
from causaldask.options.base import integer, option
from causaldask.spatial.options import FieldOptions

USUAL_MODES, MOST_MODES = 10, 200


@dataclass(frozen=True, kw_only=True)
class ModesOptions(FieldOptions, DiscoverOptions):
    """Modes."""

    modes: int | None = option(
        None,
        integer(2),
        f"how many modes to keep (default: {USUAL_MODES}, or all of the given patterns)",
        "N",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.modes and self.modes > MOST_MODES:
            raise InputError(f"modes must be at most {MOST_MODES}, not {self.modes}")
