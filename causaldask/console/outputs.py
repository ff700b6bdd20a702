"""Check the files that a command will write, and write them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from glob import glob
from os.path import expanduser
from typing import TYPE_CHECKING, Any

from causaldask.console.screen import note
from causaldask.files import check_output

if TYPE_CHECKING:
    from causaldask.output.result import StudyResult


def check_outputs(outputs: list[str], suffixes: Collection[str], inputs: Iterable[str]) -> None:
    """Before any work is done. `inputs` are paths or patterns."""
    sources = [path for pattern in inputs for path in (pattern, *glob(expanduser(pattern), recursive=True))]
    for output in outputs:
        check_output(output, suffixes, sources)


def deliver(result: StudyResult, outputs: list[str], **figure: Any) -> None:
    from causaldask.output.text import printable

    note(*map(printable, result.account), "")
    for output in outputs:
        result.save(output, **figure)
    print(result.text())
    note(*(f"Note: {printable(line)}" for line in result.diagnostics))
    note(*(f"Wrote {name}" for name in outputs))
