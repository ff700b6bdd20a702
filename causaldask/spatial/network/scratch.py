"""A table of series in a scratch file, so that any task can read any part of a field."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class SeriesFile:
    """Rows of single-precision values. Tasks write ranges of rows that do not overlap."""

    path: Path
    columns: int

    @classmethod
    def create(cls, path: Path, columns: int) -> SeriesFile:
        path.touch()
        return cls(path, columns)

    def write(self, first_row: int, values: np.ndarray) -> None:
        with self.path.open("r+b") as file:
            file.seek(4 * self.columns * first_row)
            file.write(np.ascontiguousarray(values, np.float32).data)

    def read(self, rows: np.ndarray | slice | int) -> np.ndarray:
        """The file is mapped anew each time, because a worker's memory limit counts the pages kept mapped."""
        whole_rows = self.path.stat().st_size // (4 * self.columns)
        return np.asarray(np.memmap(self.path, np.float32, "r", shape=(whole_rows, self.columns))[rows])


def without_gaps(values: np.ndarray) -> np.ndarray:
    """With no anomaly in place of each gap. It is `values` itself if that has none."""
    absent = np.isnan(values)
    return np.where(absent, values.dtype.type(0), values) if absent.any() else values
