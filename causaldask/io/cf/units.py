"""Convert between units, by UDUNITS."""

from __future__ import annotations

import re
from functools import cache

# Common in files, but not known to UDUNITS or read otherwise there.
_SPELLINGS = {"c": "degC", "k": "K", "mb": "hPa", "psu": "1e-3", "fraction": "1", "(0-1)": "1", "none": "1"}


def _squeezed(units: str) -> str:
    return re.sub(r"\s+", "", units.lower())


@cache
def conversion(units: str, wanted: str) -> tuple[float, float] | None:
    """The scale and offset that take values to the units wanted. None if nothing can."""
    if units == wanted:
        return 1.0, 0.0
    from cf_units import Unit, suppress_errors

    def parsed(text: str) -> Unit:
        joined = re.sub(r"^(deg(?:rees?)?)\s+(?=[CFK])", r"\1_", text.strip())
        return Unit(_SPELLINGS.get(_squeezed(text), joined))

    try:
        with suppress_errors():
            zero, one = (float(parsed(units).convert(value, parsed(wanted))) for value in (0.0, 1.0))
    except ValueError:
        return (1.0, 0.0) if _squeezed(units) == _squeezed(wanted) else None
    return float(f"{one - zero:.12g}"), zero
