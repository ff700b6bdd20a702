"""Write the results and the run store that later releases must still open.

Run `python -m tests.core.formats.make` when a new format is introduced. A file that exists is never replaced.
"""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import causaldask as cd
from causaldask.discovery.labelling import FORMAT as RESULT_FORMAT
from causaldask.execution.store import FORMAT as STORE_FORMAT

HERE = Path(__file__).parent
OPTIONS = {"max_lag": 3, "partitions": 2}


@dataclass(frozen=True)
class Correlation:
    """A user's learner, which assembling must not need."""

    name = "mine"

    def learn(self, partition):
        values = np.nan_to_num(partition.values)
        lags = range(partition.max_lag + 1)
        strength = np.stack([values[: len(values) - k].T @ values[k:] / len(values) for k in lags], axis=2)
        return cd.Evidence((np.abs(strength) > 0.2) & (np.array(lags) > 0), strength)


def simulated():
    """In memory, so that no path is recorded."""
    return cd.simulate("var", variables=3, links=2, rows=1200, seed=1).data


def result_file(method, folder):
    cd.discover(simulated(), method=method, **OPTIONS).save(folder / "result.nc")
    return folder / "result.nc"


def store_file(folder):
    """A short run, the paper's vote, a long run with gaps, and a run with a user's learner."""
    data, options = simulated(), OPTIONS | {"store": folder / "store"}
    cd.discover(data, **options)
    cd.discover(data, method="paper", **options)
    rng = np.random.default_rng(1)
    gappy = data.map(lambda values: values.where(rng.random(values.shape) > 0.05))
    # A long series is stored in another way. With a small sample, this one counts as long.
    with patch("causaldask.ensemble.default.batches.sample_rows", return_value=800):
        cd.discover(gappy, **options | {"partitions": 3})
    cd.discover(data, learners=["granger", "pcmci", "dbn", Correlation()], **options)
    with zipfile.ZipFile(folder / "store.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(options["store"].rglob("*")):
            archive.write(path, path.relative_to(options["store"]))
    return folder / "store.zip"


def main(destination=HERE):
    makers = {
        f"result-{RESULT_FORMAT}-auto.nc": lambda folder: result_file("auto", folder),
        f"result-{RESULT_FORMAT}-paper.nc": lambda folder: result_file("paper", folder),
        f"store-{STORE_FORMAT}.zip": store_file,
    }
    for name, make in makers.items():
        if not (destination / name).exists():
            with TemporaryDirectory() as folder:
                content = make(Path(folder)).read_bytes()
            with open(destination / name, "xb") as file:
                file.write(content)


if __name__ == "__main__":
    main()
