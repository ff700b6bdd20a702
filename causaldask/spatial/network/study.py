"""Find the causal network of whole fields."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.execution.runs import Run
from causaldask.io.field import Field, open_field, open_fields
from causaldask.io.series import Series, Span, align
from causaldask.options.keywords import takes
from causaldask.preprocessing.selection import describe_selection, sampled_rows
from causaldask.spatial.network.conditioning import FEWEST_SAMPLES
from causaldask.spatial.network.labelling import label_network
from causaldask.spatial.network.options import NetworkOptions
from causaldask.spatial.network.pipeline import find_network
from causaldask.spatial.network.result import Network
from causaldask.spatial.network.timeline import Timeline
from causaldask.spatial.workplace import describe_period, plan_bands


@takes(NetworkOptions)
def network(field: Any, **options: Any) -> Network:
    """Find the local flow and the teleconnections of one field or several, with no index or region named.

    Parameters
    ----------
    field
        A path, a glob, an xarray Dataset or DataArray, a list of these, or a dict of them by name. Every
        gridded variable is used, each on its own grid, unless `variables` names some.
    """
    settings = NetworkOptions.of(options)
    fields, account = _open_aligned(field, settings)
    whole, names = fields[0].whole, [own.name for own in fields]
    timeline, plans = _timeline(whole, settings, account), [plan_bands(own, settings) for own in fields]
    run = Run("network", field, settings, (path for own in fields for path in own.paths))
    found = find_network(run, plans, timeline, settings)
    record = run.record(
        [*account, *found.account.splitlines()],
        {"anomalies": settings.anomalies is not False, "reach": found.reach},
        field=", ".join(names),
        fields=names,
        period=describe_period(whole),
        step=str(whole.timing),
    )
    return Network.of(label_network(fields, found), record)


def _open_aligned(data: Any, options: NetworkOptions) -> tuple[list[Field], list[str]]:
    """The fields on the times and members that they share, and their account."""
    if isinstance(data, dict):
        fields = [replace(open_field(own, options), name=str(name)) for name, own in data.items()]
    else:
        fields = open_fields(data, options)
    if not fields:
        raise InputError("there is no field: give at least one")
    account = list(dict.fromkeys(line for field in fields for line in field.account))
    shared = align(*(replace(field.whole, names=(field.name,)) for field in fields))
    if any(own.account[1] != field.account[1] for own, field in zip(shared, fields, strict=True)):
        account.append(f"kept the time that they share: {shared[0].account[1]}")
    return [replace(field, whole=own) for field, own in zip(fields, shared, strict=True)], account


def _timeline(whole: Series, options: NetworkOptions, account: list[str]) -> Timeline:
    age = np.concatenate([np.arange(length) for length in whole.lengths])
    sampled = sampled_rows(
        whole, [Span(number, 0, n) for number, n in enumerate(whole.lengths)], options.where
    )
    account += describe_selection(whole, options.where, sampled)
    timeline = Timeline(age, np.ones(len(age), bool) if sampled is None else sampled, options.max_lag)
    samples, needed = int(timeline.effects.sum()), FEWEST_SAMPLES + 2 * timeline.depth
    if samples < needed:
        raise InputError(
            f"the record has {samples:,} usable steps, but a max_lag of {options.max_lag} needs at least "
            f"{needed:,}: lower it, or give a longer record"
        )
    return timeline
