"""Write a graph with every detail, and a comparison, which later releases must still open.

Run `python -m tests.outputs.make_formats` when either has a new format. Keep the files of released formats.
"""

from pathlib import Path

import causaldask as cd
from tests.outputs.cases import of_every_kind, planted

FORMATS = Path(__file__).with_name("formats")

if __name__ == "__main__":
    FORMATS.mkdir(exist_ok=True)
    of_every_kind().save(FORMATS / f"result-{cd.Result.format_version}-details.nc")
    graphs = {
        name: planted(["a", "b"], [(0, 1, 1, size, 1)]) for name, size in {"one": 0.5, "other": -0.5}.items()
    }
    cd.compare(graphs).save(FORMATS / f"comparison-{cd.Comparison.format_version}.nc")
