import json
import shutil
import subprocess
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import causaldask as cd
from causaldask.discovery.handoffs.acyclic import acyclic_links
from causaldask.output.text import printable
from tests.outputs.cases import AWKWARD, numbered, planted, varied

PLAIN = {"method": "paper", "learners": ["pcmci"], "partitions": 1, "max_lag": 2, "alpha": 1e-4}


@pytest.fixture(scope="module")
def chain():
    """a drives b by 0.5 after one step, and b drives c by -0.6 after two. a keeps 0.7 of itself."""
    values = np.random.default_rng(0).standard_normal((12_000, 3))
    for now in range(2, len(values)):
        values[now] += 0.7 * values[now - 1, 0], 0.5 * values[now - 1, 0], -0.6 * values[now - 2, 1]
    table = pd.DataFrame(values, pd.date_range("1980", periods=len(values), name="time"), list("abc"))
    return table, cd.discover(table, **PLAIN)


def test_networkx_gets_every_variable_and_edge():
    result = varied(numbered(10))
    graph = result.to_networkx()
    assert list(graph) == result.variables
    assert set(graph.edges) == set(zip(result.edges["cause"], result.edges["effect"], strict=True))
    assert graph.edges["x2", "x1"] | {"lag": 2, "strength": -0.3, "stability": 0.6} == graph.edges["x2", "x1"]
    assert graph.graph["undirected"] == [("x1", "x10")]


def test_graphml_reads_back(tmp_path, chain):
    for result in (varied(AWKWARD[:-1]), chain[1]):
        result.save(tmp_path / "graph.graphml")
        read, graph = nx.read_graphml(tmp_path / "graph.graphml"), result.to_networkx()
        assert (list(read), dict(read.edges)) == (list(graph), dict(graph.edges))
        assert list(map(tuple, json.loads(read.graph["undirected"]))) == graph.graph["undirected"]
    varied(AWKWARD).save(tmp_path / "graph.graphml")
    assert "line\nbreak\\x07" in nx.read_graphml(tmp_path / "graph.graphml")


@pytest.mark.skipif(not shutil.which("dot"), reason="no dot on PATH: install Graphviz to test DOT files")
def test_graphviz_draws_the_dot_file(tmp_path):
    result = varied(AWKWARD)
    result.save(tmp_path / "graph.dot")
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson", tmp_path / "graph.dot"]))
    labels = [step["text"] for node in drawn["objects"] for step in node["_ldraw_"] if step["op"] == "T"]
    assert labels == list(map(printable, AWKWARD))
    edges = {(AWKWARD[edge["tail"]], AWKWARD[edge["head"]], edge["dir"]) for edge in drawn["edges"]}
    directed = {(*edge, "forward") for edge in result.to_networkx().edges}
    assert edges == directed | {(AWKWARD[0], AWKWARD[-1], "none")}


def test_tigramite_finds_the_graph_that_it_is_handed(chain):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    table, result = chain
    theirs = PCMCI(DataFrame(table.to_numpy()), ParCorr()).run_pcmci(
        tau_max=2, pc_alpha=1e-4, alpha_level=1e-4
    )
    ours = result.to_tigramite()
    assert ours["graph"].tolist() == theirs["graph"].tolist()
    linked = ours["graph"] != ""
    assert ours["val_matrix"][linked] == pytest.approx(theirs["val_matrix"][linked], abs=0.03)


def test_tigramite_measures_the_planted_effect(chain):
    from tigramite.causal_effects import CausalEffects
    from tigramite.data_processing import DataFrame

    table, result = chain
    effects = CausalEffects(result.to_tigramite()["graph"], "stationary_dag", X=[(0, -3)], Y=[(2, 0)])
    effects.fit_wright_effect(DataFrame(table.to_numpy()))
    low, high = effects.predict_wright_effect(np.array([[0.0], [1.0]])).ravel()
    assert high - low == pytest.approx(0.5 * -0.6, abs=0.02)


def test_tigramite_plots_every_kind_of_link():
    from tigramite import plotting

    handed = varied(numbered(3)).to_tigramite()
    assert handed["graph"][..., 0].tolist() == [["", "", "o-o"], ["", "", "-->"], ["o-o", "<--", ""]]
    assert handed["val_matrix"][2, 1, 0] == handed["val_matrix"][1, 2, 0] == 0  # nonlinear, with no sign
    assert handed["val_matrix"][0, 1, 1] == 0.55
    for plot in (plotting.plot_graph, plotting.plot_time_series_graph):
        figure = Figure()
        plot(**handed, fig_ax=(figure, figure.add_subplot()))
        assert {"x1", "x2", "x3"} <= {text.get_text() for text in figure.axes[0].texts}


@pytest.mark.parametrize(
    ("undirected", "kind", "mark"),
    [("orient", "dag", "<--"), ("drop", "dag", ""), ("confounded", "admg", "<->")],
)
def test_causal_effects_takes_undirected_links_once_they_are_settled(undirected, kind, mark):
    from tigramite.causal_effects import CausalEffects

    graph = varied(numbered(3)).to_tigramite(undirected)["graph"]
    assert graph[0, 2, 0] == mark
    assert not CausalEffects(graph, f"stationary_{kind}", X=[(0, -1)], Y=[(2, 0)]).no_causal_path


def colliders(arrows):
    adjacent = arrows | arrows.T
    return {
        (first, second, child)
        for child in range(len(arrows))
        for first, second in combinations(np.flatnonzero(arrows[:, child]), 2)
        if not adjacent[first, second]
    }


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10_000), st.integers(2, 7))
def test_orienting_gives_an_equivalent_graph(seed, size):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    true = np.triu(rng.random((size, size)) < 0.45, 1)[np.ix_(order, order)]
    known = {(parent, child) for *parents, child in colliders(true) for parent in parents}
    unknown = [(*pair, 0.3) for pair in map(tuple, np.argwhere(true)) if pair not in known]
    result = planted(numbered(size), [(*pair, 0, 0.3, 1) for pair in known], unknown, partitions=1)
    arrows = acyclic_links(result.dataset, orient=True)[..., 0]
    assert nx.is_directed_acyclic_graph(nx.DiGraph(arrows))
    assert ((arrows | arrows.T) == (true | true.T)).all()
    assert colliders(arrows) == colliders(true)


def test_a_same_step_cycle_loses_its_weakest_link():
    result = planted(list("abc"), [(0, 1, 0, 0.5, 1), (1, 2, 0, -0.1, 1), (2, 0, 0, 0.4, 1)])
    with pytest.warns(cd.CausalDaskWarning, match="b -> c"):
        graph = result.to_tigramite("orient")["graph"]
    assert np.argwhere(graph == "-->").tolist() == [[0, 1, 0], [2, 0, 0]]


def expected(network, node, evidence):
    return network.predict(pd.DataFrame([evidence]))[node].item()


def test_pgmpy_answers_as_the_planted_system_would(chain):
    table, result = chain
    network = result.to_pgmpy(table[["c", "a", "b"]])
    assert network.check_model()
    assert expected(network, "c(t)", {"a(t-3)": 1.0}) == pytest.approx(0.5 * -0.6, abs=0.03)
    # These two share only a cause that lies beyond the longest lag.
    assert expected(network, "c(t)", {"a(t-2)": 1.0}) == pytest.approx(0.7 * 0.5 * -0.6, abs=0.03)
    assert network.get_cpds("b(t)").std == pytest.approx(1, abs=0.03)
    assert network.simulate(2000, do={"b(t-2)": 2.0}, seed=0)["c(t)"].mean() == pytest.approx(-1.2, abs=0.1)


def test_pgmpy_gets_the_data_as_the_run_prepared_them(chain, tmp_path):
    table, _ = chain
    seasonal = table.add(20 * np.sin(2 * np.pi * np.arange(len(table)) / 365.2425), axis=0) + 280
    seasonal.iloc[::50, 0] = -999
    seasonal.loc[:"1984", "b"] = 0
    seasonal.to_csv(tmp_path / "data.csv")
    cd.discover(tmp_path / "data.csv", anomalies=True, start="1985", **PLAIN).save(tmp_path / "graph.nc")
    network = cd.load(tmp_path / "graph.nc").to_pgmpy(tmp_path / "data.csv", steps=2)
    assert network.get_cpds("b(t)").beta == pytest.approx([0, 0.5], abs=0.03)


def test_pgmpy_gets_the_default_method_s_scales(chain):
    table = chain[0].assign(c=np.exp(chain[0]["c"]))
    table.iloc[50::200, 0] += 40
    network = cd.discover(table, max_lag=2).to_pgmpy(table)
    assert list(network.graph["logarithms"]) == ["c"]
    assert network.get_cpds("b(t)").beta[1] == pytest.approx(0.5, abs=0.03)
    assert network.get_cpds("c(t)").beta[1] == pytest.approx(-0.6, abs=0.05)


def test_pgmpy_fits_the_season_alone(chain):
    table = chain[0].copy()
    table.loc[~table.index.month.isin([12, 1, 2]), "b"] *= -1
    result = cd.discover(table, season="DJF", **PLAIN)
    assert result.to_pgmpy(table).get_cpds("b(t)").beta[1] == pytest.approx(0.5, abs=0.04)
    assert result.to_pgmpy(table, season="JJA").get_cpds("b(t)").beta[1] == pytest.approx(-0.5, abs=0.04)


def test_a_discrete_network_holds_a_nonlinear_edge():
    from pgmpy.inference import VariableElimination

    table = pd.DataFrame(np.random.default_rng(0).standard_normal((5000, 2)), columns=["a", "b"])
    table["b"] = 0.3 * table["b"] + table["a"].shift() ** 2
    result = planted(["a", "b"], [(0, 1, 1, 0.8, 1)], nonlinear=[(0, 1)])
    with pytest.warns(cd.CausalDaskWarning, match="bins=3"):
        result.to_pgmpy(table)
    inference = VariableElimination(result.to_pgmpy(table, bins=3))
    states = table.apply(pd.qcut, q=3, labels=False)
    counted = pd.crosstab(states["a"].shift(), states["b"], normalize="index").to_numpy()
    answers = [inference.query(["b(t)"], {"a(t-1)": state}).values for state in range(3)]
    assert np.array(answers) == pytest.approx(counted, abs=0.005)


def test_bad_requests_name_the_fix(chain):
    table, result = chain
    for call, message in [
        (lambda: result.to_pgmpy(table[["a", "b"]]), "the data lack 'c'"),
        (lambda: result.to_pgmpy(table[:4]), "too few to fit"),
        (lambda: result.to_pgmpy(table, steps=1), "from the longest lag, 2"),
        (lambda: result.to_pgmpy(table, bins=1), "bins must be a whole number of at least 2"),
        (lambda: result.to_pgmpy(table, bins=10_000), "use fewer bins"),
        (lambda: result.to_tigramite("guess"), "one of keep, confounded, orient, drop"),
    ]:
        with pytest.raises(cd.InputError, match=message):
            call()
