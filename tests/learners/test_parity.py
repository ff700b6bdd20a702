"""The fast learners against the libraries, called directly."""

import numpy as np
import pandas as pd
import pytest

from causaldask.learners.base import Partition
from causaldask.learners.common import allowed_links
from causaldask.learners.dbn import DBN
from causaldask.learners.registry import resolve
from causaldask.stats.lagged import LaggedSeries
from tests.learners.cases import assert_same, chain, with_gaps


@pytest.mark.parametrize(("rows", "variables", "lags"), [(40, 3, 1), (500, 5, 3), (30_000, 3, 9)])
def test_granger_matches_statsmodels(rows, variables, lags):
    from statsmodels.tsa.api import VAR

    values = chain(rows, variables)
    evidence, fit = resolve("granger").learn(Partition(values, lags)), VAR(values).fit(lags)
    expected = np.array(
        [[fit.test_causality(e, c).pvalue for e in range(variables)] for c in range(variables)]
    )
    np.testing.assert_allclose(evidence.pair_p_value, expected, rtol=1e-8, atol=1e-200)
    np.testing.assert_array_equal(evidence.links.any(axis=2), expected < 0.05)
    np.testing.assert_array_equal(np.sign(evidence.strength[:, :, 1:]), np.sign(fit.coefs.transpose(2, 1, 0)))


@pytest.mark.parametrize(
    ("rows", "variables", "lags", "gaps"), [(60, 3, 1, 0), (400, 7, 3, 0), (900, 4, 2, 0.1)]
)
def test_pcmci_matches_tigramite(rows, variables, lags, gaps):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    values = with_gaps(chain(rows, variables), gaps)
    evidence = resolve("pcmci:pc_alpha=0.2").learn(Partition(values, lags))
    frame = DataFrame(np.nan_to_num(values, nan=999), missing_flag=999)
    expected = PCMCI(frame, ParCorr()).run_pcmci(tau_min=1, tau_max=lags, pc_alpha=0.2)
    np.testing.assert_allclose(evidence.p_value[:, :, 1:], expected["p_matrix"][:, :, 1:], rtol=1e-8)
    np.testing.assert_allclose(evidence.strength[:, :, 1:], expected["val_matrix"][:, :, 1:], atol=1e-10)
    np.testing.assert_array_equal(evidence.links, expected["graph"] == "-->")


@pytest.mark.parametrize(("rows", "bins", "skew"), [(800, 5, False), (40_000, 3, False), (3000, 7, True)])
def test_dbn_takes_pgmpys_best_parent_at_every_step(rows, bins, skew):
    from pgmpy.structure_score import BIC

    values = chain(rows, 3)
    if skew:  # leaves bins empty
        values[rows // 2] = 20
    codes = pd.DataFrame(values).apply(pd.cut, bins=bins, right=False, labels=False)
    score = BIC(pd.DataFrame({f"c{3 * k + v}": codes[v].shift(k) for k in range(3) for v in range(3)})[2:])
    steps = list(DBN(bins).search(LaggedSeries(values, 2), allowed_links(Partition(values, 2))))
    assert len(steps) >= 3
    for effect in range(3):
        parents = ()
        for parent in [*(parent for target, parent in steps if target == effect), None]:
            before = score.local_score(f"c{effect}", parents)
            others = {f"c{column}" for column in range(3, 9)} - set(parents)
            gains = {name: score.local_score(f"c{effect}", (*parents, name)) - before for name in others}
            if parent is None:
                assert max(gains.values()) <= 0
                break
            parents += (max(gains, key=gains.get),)
            assert (f"c{parent.column}", parent.gain) == (
                parents[-1],
                pytest.approx(gains[parents[-1]], abs=1e-8),
            )


def question(kind):
    values, random = chain(700, 4, seed=3), np.random.default_rng(1)
    values[:, 3] += 0.6 * values[:, 2]
    return {
        "plain": Partition(values, 2),
        "gaps": Partition(with_gaps(values, 0.02), 2),
        "season": Partition(values, 2, in_season=np.arange(700) % 12 < 7),
        "allowed": Partition(values, 2, allowed=random.random((4, 4, 3)) < 0.7),
    }[kind]


@pytest.mark.parametrize("kind", ["plain", "gaps", "season", "allowed"])
@pytest.mark.parametrize(
    ("fast", "library"),
    [
        ("granger", "statsmodels"),
        ("pcmci", "tigramite"),
        ("pcmci-plus", "tigramite:pcmciplus"),
        ("lpcmci", "tigramite:lpcmci"),
    ],
)
def test_fast_learner_matches_its_library_learner(fast, library, kind):
    assert_same(resolve(fast).learn(question(kind)), resolve(library).learn(question(kind)))


@pytest.mark.parametrize("kind", ["plain", "season", "allowed"])
def test_dbn_matches_the_pgmpy_learner(kind):
    ours, theirs = (resolve(name).learn(question(kind)) for name in ("dbn", "pgmpy"))
    assert ours.links.any()
    np.testing.assert_array_equal(ours.links, theirs.links)
