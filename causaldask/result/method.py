"""Which method made a result."""

from __future__ import annotations

import numpy as np
import xarray as xr


def pooled_evidence(dataset: xr.Dataset) -> bool:
    """Whether it was the default method, which alone gives intervals.

    The settings cannot tell: they say "auto" also where the learners could only vote by majority.
    """
    return not np.isnan(dataset["link_low"].values).all()
