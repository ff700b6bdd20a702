"""What a method's last task returns."""

from __future__ import annotations

from dataclasses import dataclass, field

from causaldask.ensemble.findings import Findings

Period = tuple[str, str, int]  # a partition's first time, last time and rows


@dataclass(frozen=True)
class Conclusion:
    """`account` says what was done to the values; `diagnostics` what to doubt in the graph."""

    findings: Findings
    account: list[str]
    diagnostics: list[str] = field(default_factory=list)
