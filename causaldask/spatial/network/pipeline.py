"""The steps of a network's run, from the input files to the findings."""

from __future__ import annotations

from collections.abc import Sequence

from causaldask import __version__
from causaldask.execution.runs import Run
from causaldask.execution.store import digest
from causaldask.spatial.bands import Bands, cleaning_settings
from causaldask.spatial.network.atlas import Atlas
from causaldask.spatial.network.findings import NetworkFindings
from causaldask.spatial.network.lattice import build_lattice
from causaldask.spatial.network.loading import load_fields
from causaldask.spatial.network.options import NetworkOptions
from causaldask.spatial.network.patches import Patches
from causaldask.spatial.network.scratch import SeriesFile
from causaldask.spatial.network.sites import lay_out
from causaldask.spatial.network.tasks import Searcher
from causaldask.spatial.network.timeline import Timeline
from causaldask.spatial.workplace import scratch_folder

_ROWS_PER_CELL = 5  # at most: itself, its share of the blocks and circles, and their form as sources


def find_network(
    run: Run, plans: Sequence[Bands], timeline: Timeline, options: NetworkOptions
) -> NetworkFindings:
    """Search the fields, unless the run's store has the findings for these files as they are now."""
    settings = digest(timeline.age, timeline.sampled, options.max_lag, options.alpha, options.reach)
    stamps = [_stamp(bands) for bands in plans] if run.store else []
    if not (run.store and all(stamps)):
        return _search(run, plans, timeline, options, settings)
    key = run.entries["network"] = digest("network", __version__, settings, options.anomalies, stamps)
    if (found := run.store.get(key, NetworkFindings)) is None:
        run.store.put(key, found := _search(run, plans, timeline, options, settings))
    return found


def _stamp(bands: Bands) -> str | None:
    field, stamp = bands.field, bands.stamp()
    places = field.latitude, field.longitude, field.weights, bands.chosen
    return stamp and digest(stamp, field.name, cleaning_settings(field), *places)


def _search(
    run: Run, plans: Sequence[Bands], timeline: Timeline, options: NetworkOptions, settings: str
) -> NetworkFindings:
    room = sum(own.scratch_values + _ROWS_PER_CELL * timeline.steps * int(own.chosen.sum()) for own in plans)
    with scratch_folder(run, room) as folder:
        assert folder is not None
        values = SeriesFile.create(folder / "values", timeline.steps)
        loaded = load_fields(run, plans, values, options.anomalies is not False)
        sites, block_weights = lay_out(loaded.cells)
        patches = Patches.on(sites)
        lattice = build_lattice(patches, loaded.cells)
        searcher = Searcher(
            run, Atlas(patches, lattice, values, timeline, options.alpha), digest(loaded.key, settings)
        )
        searcher.pool(block_weights, options.reach)
        sources = searcher.sources()
        account = [
            *loaded.account,
            f"screened {len(lattice.rows):,} cells and patches, {len(sources.numbers):,} also as sources",
            f"took links for local between patches that are under {searcher.atlas.reach:.3g} degrees apart",
        ]
        return NetworkFindings.of(searcher.atlas, block_weights, *searcher.search(sources), account)
