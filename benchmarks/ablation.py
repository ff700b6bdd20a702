"""What each of the default's learners adds: the summed SHD and the ranking's mean AUROC when it has no vote.

The families were chosen to show the learners' jobs, and each is run on one seed, so a change of one or two
edges may be chance. The sparse search runs in every row, since the other learners start from it: leaving out
`dbn` removes only its vote.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import causaldask as cd
from benchmarks.harness import Figure
from benchmarks.systems import realistic, tuned, varied
from benchmarks.systems.case import Case, as_case
from benchmarks.systems.linked import delayed, red

TIMED = False


def parity(rng) -> Case:
    """Each of two effects follows the product of three causes' signs, which no one or two of them show."""
    causes = [red(rng, 3000, 0.4) for _ in range(6)]
    signs = np.sign([delayed(cause, 1) for cause in causes]).reshape(2, 3, -1)
    effects = 0.7 * signs.prod(axis=1) + rng.standard_normal((2, 3000))
    return as_case(np.column_stack([*causes, *effects]), [(cause, 6 + cause // 3) for cause in range(6)], 2)


def fine_waves(rng) -> Case:
    """Each of three effects rises and falls many times over its cause's range."""
    causes = np.array([red(rng, 3000, 0.4) for _ in range(3)])
    waves = np.sin([rng.uniform(5, 8) * delayed(cause, 2) + rng.uniform(0, 6.3) for cause in causes])
    effects = waves + rng.standard_normal(waves.shape)
    return as_case(np.column_stack([*causes, *effects]), [(cause, 3 + cause) for cause in range(3)], 2)


JOBS = {
    "granger": (realistic.dense, realistic.brief, tuned.wide),
    "pcmci": (varied.instant, varied.averaged, tuned.persistent),
    "dbn": (tuned.additive, realistic.seasonal_links, realistic.variance_links),
    "hidden": (realistic.hidden_delays, realistic.noisy_sensors),
    "trees": (parity, fine_waves),
}


def scores(case: Case, learners: list[str]) -> dict[str, float]:
    result = cd.discover(case.data, max_lag=case.max_lag, learners=learners)
    true = [(pair.cause, pair.effect) in case.truth for pair in result.ranking.itertuples()]
    return {"shd": result.compare(case.truth).shd, "auroc": roc_auc_score(true, result.ranking["score"])}


def measure(quick: bool = False) -> list[Figure]:
    families = [realistic.brief] if quick else [family for own in JOBS.values() for family in own]
    cases = {family.__name__: family(np.random.default_rng(0)) for family in families}

    def without(learner: str | None) -> pd.DataFrame:
        voters = [name for name in JOBS if name != learner]
        return pd.DataFrame({name: scores(case, voters) for name, case in cases.items()})

    def row(job: str, table: pd.DataFrame, beside: str) -> Figure:
        return Figure(job, f"SHD {table.loc['shd'].sum():.0f}, AUROC {table.loc['auroc'].mean():.3f}", beside)

    everyone = without(None)
    figures = [
        row("All five", everyone, ", ".join(f"{n} {shd:.0f}" for n, shd in everyone.loc["shd"].items()))
    ]
    for learner in JOBS:
        changes = ((table := without(learner)) - everyone).loc["shd"]
        listed = ", ".join(f"{name} {change:+.0f}" for name, change in changes.items() if change)
        figures.append(row(f"Without `{learner}`", table, listed or "no change in SHD"))
    return figures
