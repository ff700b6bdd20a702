"""What a bounded sample of the series decides: how it was centred, and the states to push from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causaldask.causal_effects.model.centring import Centring
from causaldask.causal_effects.model.equations import SPARE_ROWS, CleanRows
from causaldask.causal_effects.model.states import States
from causaldask.causal_effects.model.structure import Structure
from causaldask.errors import InputError
from causaldask.execution.layout import Spans, lengths_of
from causaldask.io.series import Series
from causaldask.preprocessing.preprocessor import Clean, Preprocessor
from causaldask.preprocessing.rows import apart

SAMPLE_VALUES, FEWEST_STEPS, MOST_STEPS = 2**19, 4096, 32_768
RUNS = 8  # of consecutive steps, from all over a longer sample


@dataclass(frozen=True)
class Sampled:
    """With `own_means`, each member is centred by itself."""

    states: States
    centring: Centring
    own_means: bool


def take_survey(
    spans: Spans,
    horizon: int,
    structure: Structure,
    series: Series,
    preprocessor: Preprocessor,
    clean: Clean,
    *raws: np.ndarray,
) -> Sampled:
    """From the `clean` and the raw values of `spans`."""
    lengths, gap = lengths_of(spans), structure.max_lag
    sample = CleanRows.of(clean.values, clean.sampled, lengths, gap)
    if len(sample.steps) < SPARE_ROWS:
        # The chosen times may all lie in other parts of a long series.
        sample = CleanRows.of(clean.values, None, lengths, gap)
        check_rows(len(sample.steps))
    sample, times = _thinned(sample, gap, horizon)
    observed = apart(np.concatenate(raws), lengths, gap)[times].T
    anomalies = sample.values * np.nan_to_num(preprocessor.scale, posinf=0)[:, None]
    if preprocessor.logarithms.side.any():
        anomalies = apart(preprocessor.anomalies(series, spans, raws), lengths, gap)[times].T
    states = States.of(sample, observed, anomalies, preprocessor.scale, preprocessor.logarithms, horizon)

    members, normals = len(series.lengths), preprocessor.normals
    own_means = members > 1 and bool(normals.refits or normals.centred.any())
    levels = (1 if own_means else 1 / members) + normals.trending * (1 if normals.refits else 1 / members)
    # A certain graph on one record is plain least squares, as other tools give it.
    levels *= members > 1 or not np.array_equal(structure.certain, structure.possible)
    centring = Centring(levels, max(sum(series.lengths) / members - gap, 1))
    return Sampled(states, centring, own_means)


def check_rows(rows: int) -> None:
    if rows < SPARE_ROWS:
        raise InputError(f"only {rows} rows can be used, and an effect needs at least {SPARE_ROWS}")


def _thinned(sample: CleanRows, max_lag: int, horizon: int) -> tuple[CleanRows, np.ndarray | slice]:
    """Fewer steps, each with its past and its future; and which times that keeps."""
    size, length = sample.values.shape
    most = np.clip(SAMPLE_VALUES // size, FEWEST_STEPS, MOST_STEPS)
    if len(sample.steps) <= most:
        return sample, slice(None)
    runs = [run[: most // RUNS] for run in np.array_split(sample.steps, RUNS)]
    kept = np.zeros(length, bool)
    for run in runs:
        kept[run[0] - max_lag : run[-1] + horizon + 1] = True
    times = np.flatnonzero(kept)
    steps, starts = (np.searchsorted(times, old) for old in (np.concatenate(runs), sample.starts))
    return CleanRows(sample.values.take(times, axis=1), steps, starts, sample.has_gaps), times
