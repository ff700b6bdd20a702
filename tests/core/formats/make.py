"""Write the results and the run store that later releases must still open.

Run `python -m tests.core.formats.make` when a new format is introduced. Keep the files of released formats.
"""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import causaldask as cd
from causaldask.discovery.labelling import FORMAT as RESULT_FORMAT
from causaldask.execution.store import FORMAT as STORE_FORMAT

HERE = Path(__file__).parent


def main():
    # Data in memory, so that no path is recorded.
    data = cd.simulate("var", variables=3, links=2, rows=1200, seed=1).data
    with TemporaryDirectory() as folder:
        options = {"max_lag": 3, "partitions": 2, "store": folder}
        for method in ("auto", "paper"):
            cd.discover(data, method=method, **options).save(HERE / f"result-{RESULT_FORMAT}-{method}.nc")
        # A long series is stored in another way. With a small sample, this one counts as long.
        with patch("causaldask.ensemble.default.batches.sample_rows", return_value=800):
            cd.discover(data, **options | {"partitions": 3})
        with zipfile.ZipFile(HERE / f"store-{STORE_FORMAT}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main()
