"""What a method's last task returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from causaldask.ensemble.findings import Findings


@dataclass(frozen=True)
class Conclusion:
    """`account` says what was done to the values; `diagnostics` what to doubt in the graph."""

    findings: Findings
    account: list[str]
    diagnostics: list[str] = field(default_factory=list)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
