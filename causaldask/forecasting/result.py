"""The result of `forecast`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from causaldask.execution.reading import Reader
from causaldask.execution.runs import Run
from causaldask.files import PathLike
from causaldask.forecasting import saving, text
from causaldask.forecasting.ensemble import REFERENCES, BlockEnsemble, Predictions
from causaldask.forecasting.forecaster import Forecaster
from causaldask.forecasting.options import EnsembleOptions, ForecastOptions
from causaldask.forecasting.reopening import reopen
from causaldask.forecasting.tables import prediction_table
from causaldask.forecasting.tasks.predicting import PredictionTasks
from causaldask.io.time.clock import Clock
from causaldask.options.blocks import HEURISTICS
from causaldask.output.result import DRAWN, TABLE, StudyResult, Writers
from causaldask.output.sections import Listing, Picture, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class ForecastRecord:
    """All that a forecast says beyond its models and predictions. It is saved as JSON."""

    heuristic: str
    clock: dict[str, Any]
    members: list[str]
    labels: list[tuple[float, str]]  # the text behind the target's values
    units: str
    reading: dict[str, Any]  # the options that opened the input
    blocks: list[dict[str, Any]]
    predictors: list[str]  # in the order of the predictions
    skill: dict[str, dict[str, float]]
    skill_by_lead: dict[str, dict[str, list[float]]]
    seconds: dict[str, float]
    account: list[str]
    inputs: list[str]
    settings: dict[str, Any]
    command: str
    versions: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(StudyResult):
    """A model per block of data, their skill on held-out rows, and their forecast beyond the record."""

    ensemble: BlockEnsemble
    record: ForecastRecord
    within: Predictions
    beyond: Predictions
    recent: Predictions  # the first member's last steps, which the figure shows

    writers: ClassVar[Writers] = (
        TABLE
        | DRAWN
        | {
            saving.SUFFIX: lambda it, path: saving.write(
                path, it.ensemble, vars(it.record), it.beyond, it.recent
            )
        }
    )

    def recorded(self, name: str) -> Any:
        return vars(self.record)[name]

    @property
    def title(self) -> str:
        return f"Forecast of {self.target}"

    @property
    def target(self) -> str:
        return self.ensemble.design.target

    @property
    def features(self) -> list[tuple[str, int]]:
        """Each variable that the models use, with the steps by which it precedes the last lead."""
        return list(self.ensemble.design.features)

    @property
    def heuristic(self) -> str:
        return self.record.heuristic

    @property
    def skill(self) -> pd.DataFrame:
        """Errors on the held-out rows at the last lead, of the ensemble and of each reference."""
        return self._skill(self._compared)

    @property
    def skill_by_lead(self) -> pd.DataFrame:
        """A row per predictor and lead: the RMSE, the anomaly correlation and the intervals' coverage."""
        skill, leads = self.record.skill_by_lead, self.ensemble.design.leads
        tables = [
            pd.DataFrame({"predictor": label, "lead": leads, **skill[name]})
            for label, name in self._compared.items()
            if name in skill
        ]
        columns = ["predictor", "lead", "rmse", "correlation", "coverage", "rows"]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    @property
    def heuristics(self) -> pd.DataFrame:
        """The ensemble's `skill` under each heuristic."""
        return self._skill({name: name for name in HEURISTICS})

    @property
    def blocks(self) -> pd.DataFrame:
        """A row per model, with its cross-validated and held-out RMSE, its weight and its processor time."""
        return pd.DataFrame(self.record.blocks).assign(weight=self.ensemble.weights(self.heuristic))

    @property
    def held_out(self) -> pd.DataFrame:
        """A row per held-out step: what was observed, and what each predictor said at the last lead."""
        return self._table(self.within, REFERENCES)

    @property
    def future(self) -> pd.DataFrame:
        """A row for each of the `horizon` steps after the target's last value, with its 90% interval."""
        return self._table(self.beyond, ()).drop(columns="observed")

    def assemble(self, heuristic: str) -> Forecast:
        """The same models, weighed by "equal", "weighted" or "top-half". Nothing is read or trained."""
        checked = EnsembleOptions(heuristic=heuristic).heuristic
        return replace(self, record=replace(self.record, heuristic=checked))

    def predict(self, data: Any, progress: bool = False, **options: Any) -> pd.DataFrame:
        """Predict each step at the last lead, and the steps after the record from its latest values.

        The work runs on the current Dask client if there is one, else on local threads.

        Parameters
        ----------
        data
            Anything that `discover` takes. A step that lacks a feature gets NaN.
        progress
            Whether to show a progress bar.
        **options
            Input options, where `data` is not to be opened as the training data were.
        """
        design = self.ensemble.design
        series, labels = reopen(data, design, self._clock, self.record.reading, options)
        run = Run("forecast", data, ForecastOptions(progress=progress), series.paths)
        tasks = PredictionTasks(Reader(run.graph(), series), Forecaster(self.ensemble, (self.heuristic,)))
        nodes = tasks.hindcast([0] * len(series.members), adaptive=False), tasks.outlook()
        parts = run.compute(tasks.reader.graph, *nodes)
        predictions = Predictions.joined([part.predictions for part in parts]).shortest_leads()
        members, labels = [member.label for member in series.members], dict(self.record.labels) | labels
        table = prediction_table(
            predictions, {"predicted": 0}, series.timing, members, labels, design.classes
        )
        return table if self.target in series.names else table.drop(columns="observed")

    def to_frame(self) -> pd.DataFrame:
        """The held-out rows and then the future, each with its lead."""
        predictions = Predictions.joined([self.within, self.beyond])
        return self._table(predictions, REFERENCES).assign(lead=predictions.leads)

    def plot(self) -> Figure:
        """The end of the record with the plume beyond it, for the first member, and the skill by lead."""
        from causaldask.forecasting.figures.forecast import draw_forecast

        steps = Predictions.joined([self.recent, self.beyond.take(self.beyond.members == 0)])
        title = self.title + f", member {self.record.members[0]}" * (len(self.record.members) > 1)
        table = self._table(steps, ["climatology"])
        if self.ensemble.design.horizon and not self.ensemble.design.classes:
            plume = table.columns.intersection(["predicted", "low", "high"])
            table.loc[table.index < len(self.recent.leads), plume] = np.nan
        return draw_forecast(title, table, self.skill_by_lead, self.record.units, str(self._clock))

    def text(self) -> str:
        horizon = self.ensemble.design.horizon
        models = text.models_as_text(self.target, horizon, self.features, self.blocks, self.heuristic)
        skill = text.skill_as_text(self.skill, self.skill_by_lead)
        return "\n\n".join([models, *skill, *text.future_as_text(self.future)])

    def sections(self, **figure: Any) -> list[Section]:
        listings = {
            "Beyond the record": Listing(*text.readable(self.future)),
            "Skill by lead": Listing(self.skill_by_lead),
            "Models": Listing(self.blocks),
        }
        tables = (Section(heading, [listing]) for heading, listing in listings.items() if len(listing.table))
        return [Section("", [Picture(self.plot(**figure), self.title)]), *tables]

    @property
    def _clock(self) -> Clock:
        return Clock(**self.record.clock)

    @property
    def _compared(self) -> dict[str, str]:
        return {"ensemble": self.heuristic, **{name: name for name in REFERENCES}}

    def _skill(self, rows: dict[str, str]) -> pd.DataFrame:
        skill = self.record.skill
        table = pd.DataFrame.from_dict({row: skill[n] for row, n in rows.items() if n in skill}, "index")
        return table.rename_axis("predictor")

    def _table(self, predictions: Predictions, references: Sequence[str]) -> pd.DataFrame:
        record, classes = self.record, self.ensemble.design.classes
        names = {
            "predicted": self.heuristic,
            **{name: name for name in references if name in record.predictors},
        }
        shown = {column: record.predictors.index(name) for column, name in names.items()}
        return prediction_table(predictions, shown, self._clock, record.members, dict(record.labels), classes)


def load_forecast(path: PathLike) -> Forecast:
    """Open a saved forecast. The file holds only arrays and JSON, and runs no code.

    Parameters
    ----------
    path
        A .safetensors file. It has the models, their skill and the future, but not the held-out rows.
    """
    with saving.refusing(path):
        ensemble, record, beyond, recent = saving.read(path)
        forecast = Forecast(ensemble, ForecastRecord(**record), beyond.take(np.arange(0)), beyond, recent)
        repr(forecast)  # a record that cannot be shown is refused here, and not at its first use
    return forecast
