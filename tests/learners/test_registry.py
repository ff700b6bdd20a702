from dataclasses import dataclass

import numpy as np
import pytest

from causaldask.errors import InputError
from causaldask.learners.base import Evidence
from causaldask.learners.dbn import DBN
from causaldask.learners.pcmci import PCMCI
from causaldask.learners.registry import LEARNERS, label, resolve
from causaldask.learners.same_step import LPCMCI
from causaldask.learners.with_pgmpy import Pgmpy
from causaldask.learners.with_tigramite import Tigramite


@dataclass(frozen=True)
class Mine:
    limit: float = 0.5

    def learn(self, partition):
        return Evidence(np.zeros((1, 1, 1), bool))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_plain_name_is_its_own_label(name):
    assert label(resolve(name)) == name


@pytest.mark.parametrize(
    ("spec", "learner"),
    [
        ("dbn:bins=7", DBN(7)),
        (" DBN : 7", DBN(7)),
        ("pcmci:rcot:pc-alpha=0.1", PCMCI("rcot", 0.1)),
        ("pcmci_rcot:0.1", PCMCI("rcot", 0.1)),
        ("lpcmci:possible=true", LPCMCI(possible=True)),
        ("tigramite:pcmciplus:robust_parcorr", Tigramite("pcmciplus", "robust_parcorr")),
        ("pgmpy:hill-climb:k2", Pgmpy("hill-climb", "k2")),
    ],
)
def test_settings_follow_colons_and_survive_in_the_label(spec, learner):
    assert resolve(spec) == resolve(label(learner)) == learner
    assert repr(learner) != repr(type(learner)())


def test_a_users_learner_comes_by_path_class_or_object():
    assert resolve("tests.learners.test_registry.Mine:limit=0.2").limit == 0.2
    assert resolve(Mine) == resolve(Mine()) == Mine()
    assert label(Mine()) == "Mine"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("grainger", "Choose from: granger, pcmci, pcmci-rcot, dbn"),
        ("", "Unknown learner"),
        ("dbn:bin=7", "Its settings are: bins"),
        ("dbn:bins=1", "from 2 to 50, not 1"),
        ("dbn:bins=many", "not 'many'"),
        ("granger:3", "Its settings are: none"),
        ("pcmci:pc_alpha=5", "between 0 and 1"),
        ("pcmci:test=[1]", "Choose from: parcorr, rcot"),
        ("tigramite:pcmci:parcor", "robust_parcorr"),
        ("pgmpy:anneal", "hill-climb"),
        ("no_such_module.Mine", "PYTHONPATH"),
        ("collections.Counter", "not a learner"),
        (3, "not a learner"),
    ],
)
def test_bad_specs_name_the_fix(spec, message):
    with pytest.raises(InputError, match=message):
        resolve(spec)
