"""Figures, the report and files, for narrow and wide results."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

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
    return rows


def _result(variables: int) -> cd.Result:
    data = cd.simulate("var", variables=variables, rows=max(4000, 16 * variables)).data
    return cd.discover(data, method="paper", learners=["granger"], partitions=4, max_lag=3, alpha=0.01)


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
