"""The result of `forecast`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causaldask.errors import InputError
from causaldask.files import PathLike, atomic, check_output
from causaldask.forecasting import saving
from causaldask.forecasting.options import EnsembleOptions
from causaldask.forecasting.tables import prediction_table
from causaldask.forecasting.tasks.inputs import Opened, open_for
from causaldask.forecasting.tasks.predicting import REFERENCES, Ensemble, Predictions, Predictor
from causaldask.forecasting.tasks.problem import Runner
from causaldask.io import Series
from causaldask.io.time.clock import Clock
from causaldask.options.base import suggest
from causaldask.options.blocks import HEURISTICS
from causaldask.options.inputs import InputOptions
from causaldask.output.saving import write_csv

SUFFIXES = (".csv", saving.SUFFIX)


@dataclass(frozen=True)
class Record:
    """All that a forecast says beyond its models and predictions. It is saved as JSON."""

    heuristic: str
    clock: dict[str, Any]
    members: list[str]
    labels: list[tuple[float, str]]  # the text behind the target's values
    reading: dict[str, Any]  # the options that opened the input
    blocks: list[dict[str, Any]]
    skill: dict[str, dict[str, float]]
    seconds: dict[str, float]
    account: list[str]
    inputs: list[str]
    settings: dict[str, Any]
    command: str
    versions: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """A model per block of data, their skill on held-out rows, and their forecast beyond the record."""

    ensemble: Ensemble
    record: Record
    within: Predictions
    beyond: Predictions

    @property
    def target(self) -> str:
        return self.ensemble.design.target

    @property
    def features(self) -> list[tuple[str, int]]:
        """Each variable that the models use, with the steps by which it precedes the target."""
        return list(self.ensemble.design.features)

    @property
    def heuristic(self) -> str:
        return self.record.heuristic

    @property
    def account(self) -> list[str]:
        """What the input was, and all that was left out, removed or bounded."""
        return self.record.account

    @property
    def skill(self) -> pd.DataFrame:
        """Errors on the held-out rows: of the ensemble, persistence, one forest, and the climatology."""
        return self._skill({"ensemble": self.heuristic, **{name: name for name in REFERENCES}})

    @property
    def heuristics(self) -> pd.DataFrame:
        """The same for the ensemble under each heuristic."""
        return self._skill({name: name for name in HEURISTICS})

    @property
    def blocks(self) -> pd.DataFrame:
        """A row per model, with its cross-validated and held-out RMSE, its weight and its processor time."""
        table = pd.DataFrame(self.record.blocks)
        return table.assign(weight=self.ensemble.weights(self.heuristic))

    @property
    def held_out(self) -> pd.DataFrame:
        """A row per held-out step: what was observed, and what each predictor said. Saving drops them."""
        references = {
            name: len(HEURISTICS) + i for i, name in enumerate(REFERENCES) if name in self.record.skill
        }
        return self._table(self.within, references)

    @property
    def future(self) -> pd.DataFrame:
        """The forecast for the `horizon` steps after the target's last value."""
        return self._table(self.beyond, {}).drop(columns="observed")

    def assemble(self, heuristic: str) -> Forecast:
        """The same models, weighed by "equal", "weighted" or "top-half". Nothing is read or trained."""
        return replace(
            self, record=replace(self.record, heuristic=EnsembleOptions(heuristic=heuristic).heuristic)
        )

    def predict(self, data: Any, progress: bool = False, **options: Any) -> pd.DataFrame:
        """Predict each step of `data`, and the `horizon` steps after it: NaN where a feature is missing.

        `data` is opened as the training data were, unless input `options` say otherwise. The work runs on
        the current Dask client if there is one, else on local threads.
        """
        series, labels = self._open(data, options)
        runner = Runner(None, progress)
        reader = runner.reader(series)
        last = Predictor(reader, self.ensemble, [self.heuristic]).from_rows([0] * len(series.members))
        predictions = runner.run(reader.graph, [last])[0].predictions
        members, labels = [member.label for member in series.members], dict(self.record.labels) | labels
        classes = self.ensemble.design.classes
        table = prediction_table(predictions, {"predicted": 0}, series.timing, members, labels, classes)
        return table if self.target in series.names else table.drop(columns="observed")

    def save(self, path: PathLike) -> None:
        """Write the models (.safetensors), or the held-out predictions and the forecast (.csv)."""
        suffix = check_output(path, SUFFIXES, self.record.inputs).suffix.lower()
        with atomic(path) as draft:
            if suffix == ".csv":
                write_csv(self._everything(), draft)
            else:
                saving.write(draft, self.ensemble, self.beyond, vars(self.record))

    def __repr__(self) -> str:
        from causaldask.forecasting.text import forecast_as_text

        return forecast_as_text(self)

    def _everything(self) -> pd.DataFrame:
        return replace(self, within=Predictions.joined([self.within, self.beyond])).held_out

    def _skill(self, rows: dict[str, str]) -> pd.DataFrame:
        skill = self.record.skill
        table = pd.DataFrame.from_dict({row: skill[n] for row, n in rows.items() if n in skill}, "index")
        return table.rename_axis("predictor")

    def _table(self, predictions: Predictions, references: dict[str, int]) -> pd.DataFrame:
        record, shown = self.record, {"predicted": HEURISTICS.index(self.heuristic), **references}
        clock, classes = Clock(**record.clock), self.ensemble.design.classes
        return prediction_table(predictions, shown, clock, record.members, dict(record.labels), classes)

    def _open(self, data: Any, options: dict[str, Any]) -> Opened:
        design, reading = self.ensemble.design, dict(self.record.reading)
        needed = dict.fromkeys(name for name, _ in design.features)
        if "variables" in reading:
            # New data need not hold what the models do not use. A stored name may be part of a feature's.
            used = [name for name in reading["variables"] if any(name in feature for feature in needed)]
            reading["variables"] = (used + [self.target] * (self.target in needed)) or None
        opened = open_for(self.target, data, InputOptions.of(reading | options), not design.horizon)
        for name in needed:
            if name not in opened.series.names:
                raise InputError(
                    f"the models need {name!r}, which the data lack{suggest(name, opened.series.names)}"
                )
        if design.horizon:
            self._check_time(opened.series)
        return opened

    def _check_time(self, series: Series) -> None:
        design, clock = self.ensemble.design, Clock(**self.record.clock)
        rowwise = "row" in (clock.unit, series.timing.unit) and not design.normal.found.any()
        if not rowwise and clock.rate != series.timing.rate:
            raise InputError(
                f"the models were trained on steps of {clock} ({clock.calendar} calendar), but the data have "
                f"steps of {series.timing} ({series.timing.calendar}): bring data with the same steps"
            )
        if max(series.lengths) < (rows := design.reach - design.horizon + 1):
            raise InputError(
                f"the models look back over {rows:,} rows, but the data have {max(series.lengths):,}"
            )


def load_forecast(path: PathLike) -> Forecast:
    """Open models that were saved as .safetensors. The file holds only arrays and JSON, and runs no code."""
    with saving.refusing(path):
        ensemble, beyond, record = saving.read(path)
        forecast = Forecast(ensemble, Record(**record), beyond.take(np.arange(0)), beyond)
        repr(forecast)  # a record that cannot be shown is refused here, and not at its first use
    return forecast
