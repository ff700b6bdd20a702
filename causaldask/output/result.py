"""The base of every study's result: its record, its text, its figure, its report and its files."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
import xarray as xr

from causaldask.files import PathLike, atomic, check_output
from causaldask.options.figures import FIGURES
from causaldask.output import saving
from causaldask.output.sections import Bullets, Picture, Preformatted, Section
from causaldask.output.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KIND, FORMAT = "causaldask_kind", "causaldask_format"
# By suffix, a function of the result and the path. Those that draw also take the keywords of `plot`.
Writers = Mapping[str, Callable[..., None]]


def as_attributes(kind: str, version: int, record: Mapping[str, Any]) -> dict[str, Any]:
    """The record becomes JSON text, which every file format holds unchanged."""
    text = {name: json.dumps(value, default=str) for name, value in record.items()}
    return {**text, KIND: kind, FORMAT: version}


def _write_figure(result: StudyResult, path: Path, **figure: Any) -> None:
    from causaldask.output.style import save_figure

    save_figure(result.plot(**figure), path, path.suffix.lower()[1:])


def _write_report(result: StudyResult, path: Path, **figure: Any) -> None:
    from causaldask.output.report import page

    sections = result.sections(**figure)
    if result.diagnostics:
        sections.insert(0, Section("Diagnostics", [Bullets(result.diagnostics, "diagnostics")]))
    sections.append(Section("What was done to the input", [Bullets(result.account, "account")]))
    html = page(result.title, sections, result.command, result.settings | result.versions)
    path.write_text(html, encoding="utf-8")


TABLE: dict[str, Callable[..., None]] = {
    ".csv": lambda result, path: saving.write_csv(result.to_frame(), path),
    ".json": lambda result, path: saving.write_json(result.to_frame(), path),
}
DATASET: dict[str, Callable[..., None]] = dict.fromkeys(
    (".nc", ".zarr"), lambda result, path: saving.write_dataset(result.dataset, path)
)
DRAWN: dict[str, Callable[..., None]] = {**dict.fromkeys(FIGURES, _write_figure), ".html": _write_report}


class StudyResult:
    """A subclass gives `recorded`, `title`, `text` and `plot`, and `to_frame` if it writes a table."""

    writers: ClassVar[Writers] = TABLE | DRAWN

    def recorded(self, name: str) -> Any:
        """An entry of the record of the run. KeyError if there is none."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        """What the result is, in a few words."""
        raise NotImplementedError

    def text(self) -> str:
        """The findings as the command prints them, without the account."""
        raise NotImplementedError

    def plot(self) -> Figure:
        """The main figure."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        """The main table, which .csv and .json files hold."""
        raise NotImplementedError

    def sections(self, **figure: Any) -> list[Section]:
        """The body of the report, which adds the diagnostics, the account and the command."""
        return [Section("", [Picture(self.plot(**figure), self.title), Preformatted(self.text())])]

    @property
    def account(self) -> list[str]:
        """What the input was, and all that was dropped, aligned, masked or removed."""
        return self.recorded("account")

    @property
    def diagnostics(self) -> list[str]:
        """Reasons to doubt the result, each with its cause."""
        try:
            return self.recorded("diagnostics")
        except KeyError:
            return []

    @property
    def settings(self) -> dict[str, Any]:
        """The options of the run, with their defaults filled in."""
        return self.recorded("settings")

    @property
    def versions(self) -> dict[str, str]:
        """The versions of causaldask and of the libraries that made the result."""
        return self.recorded("versions")

    @property
    def command(self) -> str:
        """The command, or for data in memory the call, that repeats the run."""
        return self.recorded("command")

    @property
    def inputs(self) -> list[str]:
        """The files that were read."""
        return self.recorded("inputs")

    def save(self, path: PathLike, **figure: Any) -> None:
        """Write a file, whole or not at all, and never over an input.

        Parameters
        ----------
        path
            Its suffix, one of `writers`, picks the format.
        **figure
            Keywords of `plot`, for a figure or a report.
        """
        suffix = check_output(path, self.writers, self.inputs).suffix.lower()
        with atomic(path) as draft:
            self.writers[suffix](self, draft, **(figure if suffix in DRAWN else {}))

    def __repr__(self) -> str:
        account = "\n".join(map(printable, self.account))
        notes = (f"Note: {printable(line)}" for line in self.diagnostics)
        return "\n\n".join(filter(None, [account, self.text(), *notes]))


@dataclass(frozen=True, eq=False, repr=False)
class DatasetResult(StudyResult):
    """A result that `dataset` holds whole, so that `causaldask.load` can open it again.

    A saved file names its class, which must be a public name of causaldask.
    """

    dataset: xr.Dataset

    writers: ClassVar[Writers] = TABLE | DATASET | DRAWN
    format_version: ClassVar[int] = 1

    @classmethod
    def of(cls, dataset: xr.Dataset, record: Mapping[str, Any]) -> Self:
        """The result that holds `dataset`, and the `record` of its run."""
        return cls(dataset.assign_attrs(as_attributes(cls.__name__, cls.format_version, record)))

    @classmethod
    def migrated(cls, dataset: xr.Dataset, version: int) -> xr.Dataset:
        """A dataset that was saved in the earlier format `version`, in the present one."""
        return dataset

    def recorded(self, name: str) -> Any:
        return json.loads(self.dataset.attrs[name])
