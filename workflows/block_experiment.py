"""Repeat the block size experiment of Oliveira et al. (2023).

Trees, forests and neural networks in equal shares are trained on blocks of 4 to 64 MB, and assembled by
each of the three heuristics. They are tested on the last quarter of the rows, beside one random forest
that gets the same features and all training rows.

    python workflows/block_experiment.py                       # 320 MB of simulated data; a few minutes
    python workflows/block_experiment.py --quick               # a small version; a few seconds
    python workflows/block_experiment.py table.csv --target price --features columns
"""

import argparse
import tempfile
from pathlib import Path

import xarray as xr

import causaldask as cd

SIZES = [f"{size}MB" for size in (4, 8, 16, 32, 64)]
QUICK_SIZES = [f"{size}kB" for size in (40, 80, 160)]
SYSTEMS, ROWS = 8, 1_000_000


def make_data(folder, systems, rows):
    """Independent runs of the nonlinear test system, side by side, with five variables each."""
    runs = [cd.simulate("paper-nonlinear", rows=rows, seed=seed).data for seed in range(systems)]
    data = xr.merge(run.rename({name: f"{name}_{i}" for name in run.data_vars}) for i, run in enumerate(runs))
    path = Path(folder, "systems.zarr")
    data.chunk(time=100_000).to_zarr(path, zarr_format=2)
    return path


def experiment(data=None, target="x4_0", quick=False, **options):
    """The sweep, as `causaldask.tune` returns it. Without `data`, it makes its own."""
    paper = {
        "block_sizes": QUICK_SIZES if quick else SIZES,
        "models": "tree,forest,network",
        "holdout": 0.25,
        "baseline_rows": "all",
        "baseline_features": "same",
    }
    with tempfile.TemporaryDirectory() as folder:
        data = data or (make_data(folder, 2, 8000) if quick else make_data(folder, SYSTEMS, ROWS))
        return cd.tune(data, target=target, **paper | options)


def findings(sweep):
    """The paper's questions, and the answers here."""
    table, forest = sweep.table, sweep.references.loc["forest"]
    best = table.loc[table["rmse"].idxmin()]
    errors = table.pivot(index="block_size", columns="heuristic", values="rmse")
    wins = (errors["top-half"] < errors.drop(columns="top-half").min(axis=1)).sum()
    won = (best["heuristic"], best["block_size"]) == ("top-half", "32MB")
    return {
        "Did H3 (top-half) at 32 MB win?": (
            f"{'yes' if won else 'no'}: the lowest RMSE is {best['rmse']:.4f}, "
            f"for {best['heuristic']} at {best['block_size']}"
        ),
        "Did H3 beat H1 and H2?": f"at {wins} of {len(errors)} block sizes",
        "Did the ensembles beat one forest?": (
            f"{(table['rmse'] < forest['rmse']).sum()} of {len(table)} did: its RMSE is {forest['rmse']:.4f}"
        ),
        "Does cross-validated error predict test error?": (
            f"their correlation is {sweep.correlation:.2f} over {len(sweep.blocks)} models"
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", help="your own table or series (default: simulated)")
    parser.add_argument("--target", help="the variable to predict in your data")
    parser.add_argument("--features", help="parents (the default), lags, or columns for a table with no time")
    parser.add_argument("--block-sizes", help="other sizes, such as 1MB,2MB,4MB")
    parser.add_argument("--quick", action="store_true", help="small data and small blocks")
    parser.add_argument("-o", "--output", action="append", default=[], help="a .csv table or a .png figure")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    if "data" in given and "target" not in given:
        parser.error("give --target with your own data")
    outputs = given.pop("output")
    try:
        sweep = experiment(**given)
        print(*sweep.account, "", sweep, "", *map(" ".join, findings(sweep).items()), sep="\n")
        for output in outputs:
            sweep.save(output)
    except cd.InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
