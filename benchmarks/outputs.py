"""Figures, the report and files, for narrow and wide results; and the comparison of graphs."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causaldask as cd
from benchmarks.harness import Figure, faster, seconds
from causaldask.options.figures import KINDS


def measure(quick: bool = False) -> list[Figure]:
    rows, repeats = [], 1 if quick else 3
    with TemporaryDirectory() as name:
        folder = Path(name)
        for variables in (5,) if quick else (5, 50, 500):
            result = _result(variables)
            size = f"{variables} variables, {len(result.edges):,} edges"
            files = {f"{kind} figure": ("figure.png", kind) for kind in KINDS}
            files |= {"report": ("report.html", None), "save": ("result.nc", None)}
            for job, (file, kind) in files.items():
                taken = seconds(partial(result.save, folder / file, kind), repeats)
                written = f"{(folder / file).stat().st_size / 1e6:.2f} MB {Path(file).suffix}"
                rows.append(Figure(f"{job}, {size}", f"{taken:.3g} s, {written}"))
            taken = seconds(partial(cd.load, folder / "result.nc"), repeats)
            rows.append(Figure(f"load, {size}", f"{taken:.3g} s"))
            if variables <= 50 and not quick:
                rows.append(_beside_tigramite(result, folder / "figure.png", size))
    return [*rows, *_comparing(6 if quick else 300), _of_many(3 if quick else 500)]


def _result(variables: int) -> cd.Result:
    data = cd.simulate("var", variables=variables, rows=max(4000, 16 * variables)).data
    return cd.discover(data, method="paper", learners=["granger"], partitions=4, max_lag=3, alpha=0.01)


def _two_runs(seed: int) -> list[pd.DataFrame]:
    """Of one random system of five variables, with 300 to 3,000 rows each."""
    random = np.random.default_rng(seed)
    memory = random.uniform(0, 0.9, 5)
    links = [
        (*sorted(random.choice(5, 2, replace=False)), random.integers(1, 3), random.uniform(-0.5, 0.5))
        for _ in range(5)
    ]

    def run(rows: int) -> pd.DataFrame:
        values = random.standard_normal((5, rows + 100))
        for variable, own in enumerate(values):
            pushes = sum(
                size * np.roll(values[cause], lag) for cause, to, lag, size in links if to == variable
            )
            own[:] = lfilter([1], [1, -memory[variable]], own + pushes)
        return pd.DataFrame(values.T[100:]).add_prefix("x")

    return [run(rows) for rows in random.choice([300, 1000, 3000], 2)]


def _comparing(systems: int) -> list[Figure]:
    """How often the test of strengths sees a difference where there is none."""
    links = [cd.compare(_two_runs(seed), max_lag=3).links for seed in range(systems)]
    p_values, alarms = pd.concat(links)["p_value"].dropna(), [table["differs"].any() for table in links]
    job = f"compare, two runs of each of {systems} systems"
    return [
        Figure(
            f"{job}: links with p < 0.05", f"{(p_values < 0.05).mean():.1%} of {len(p_values)}", target="5%"
        ),
        Figure(f"{job}: any link said to differ", f"{np.mean(alarms):.1%}", target="5%"),
    ]


def _of_many(graphs: int) -> Figure:
    results = [_result(10)] * graphs
    return Figure(
        f"compare {graphs} graphs of 10 variables", f"{seconds(lambda: cd.compare(results).table, 1):.3g} s"
    )


def _beside_tigramite(result: cd.Result, path: Path, size: str) -> Figure:
    from matplotlib.figure import Figure as Canvas
    from tigramite.plotting import plot_graph

    ours = result.plot("graph")

    def theirs() -> None:
        canvas = Canvas(tuple(ours.get_size_inches()))
        plot_graph(**result.to_tigramite(), fig_ax=(canvas, canvas.add_subplot()))
        canvas.savefig(path, dpi=100)

    taken = seconds(lambda: result.plot("graph").savefig(path, dpi=100))
    return faster(f"graph figure at 100 dpi, {size}", taken, "tigramite's plot_graph", seconds(theirs))
