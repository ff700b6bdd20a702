"""The default method: pooled evidence, checked by the partitions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from causaldask.discovery.methods.base import (
    OTHER_TASKS,
    Method,
    Shape,
    labelled_learners,
    question_of,
    refuse,
)
from causaldask.discovery.options import DiscoverOptions
from causaldask.discovery.partitions import Partitioning
from causaldask.ensemble.default import gathering, migration, tasks
from causaldask.ensemble.default.costs import footprint, rough_seconds
from causaldask.ensemble.default.statistics import Cuts, recall
from causaldask.errors import InputError
from causaldask.execution.cleaning import batch_rows
from causaldask.execution.graph import Graph, Node
from causaldask.execution.reading import Reader
from causaldask.io.series import Series
from causaldask.learners.base import Learner
from causaldask.learners.pooled.members import default_members, pooled_form
from causaldask.learners.registry import resolve

_ONLY_PAPER = {"threshold", "order"}, "the majority vote of method 'paper': the default is set by alpha"


class DefaultMethod(Method):
    name = "auto"

    @classmethod
    def of(cls, series: Series, options: DiscoverOptions) -> Method:
        refuse(options, *_ONLY_PAPER)
        specs = options.learners or default_members(len(series.names), options.max_lag)
        learners = labelled_learners([pooled_form(spec, options.seed) or resolve(spec) for spec in specs])
        cut = Partitioning(series, options, options.max_lag or 1).for_pooling()
        return cls(options, question_of(series.names, options, running_means=True), learners, *cut)

    def build(self, reader: Reader) -> tuple[Node, dict[str, Any]]:
        options, outside = (
            self.options,
            {name: own for name, own in self.learners.items() if isinstance(own, Learner)},
        )
        apart = bool(options.partitions or options.block_size)
        statistics, cuts = gathering.gather(
            reader, self.parts, self.question, options.max_lag, outside, apart
        )
        poll = tasks.Poll(self.question, self.learners, self.periods, options.heuristic, options.bootstrap)
        return tasks.conclude(reader.graph, statistics, cuts, poll), asdict(cuts)

    @staticmethod
    def rebuild(
        graph: Graph,
        run: Mapping[str, Any],
        options: DiscoverOptions,
        learners: Sequence[str],
        numbers: Sequence[int],
    ) -> Node:
        refuse(options, *_ONLY_PAPER)
        names, periods, entries = (
            tuple(run["labels"]["variables"]),
            run["labels"]["partitions"],
            run["entries"],
        )
        cuts, outside = (
            Cuts(**run["cuts"]).renumbered(numbers),
            [n for n in learners if f"testimony/{n}/0" in entries],
        )
        if outside and None in cuts.heard and len(numbers) < len(periods):
            raise InputError(
                f"{outside[0]} saw the record whole: leave it out, or run discover with partitions"
            )
        if run["format"] == 1:
            statistics = migration.recall_format_1(graph, entries, cuts, names)
        else:
            statistics = recall(graph, entries, cuts, len(names), outside)
        members = {
            name: None if name in outside else pooled_form(name.split(" (")[0], options.seed)
            for name in learners
        }
        poll = tasks.Poll(
            question_of(names, options),
            members,
            [periods[n] for n in numbers],
            options.heuristic,
            options.bootstrap,
        )
        return tasks.conclude(graph, statistics, cuts, poll)

    def costs(self, shape: Shape, replicates: int = 0) -> dict[str, float]:
        rows, runs = shape.rows * shape.members, 1 + replicates
        outside = self._learners_costs(shape, max(rows // batch_rows(shape.variables), 1))
        # The work of `hidden` follows the loops in the graph, and not the size of the job.
        own = {
            OTHER_TASKS: rough_seconds(shape.variables, shape.max_lag, rows, replicates),
            "learn-hidden": runs,
        }
        return own | {kind: cost * runs for kind, cost in outside.items()}

    def memory(self, cores: int) -> tuple[float, float]:
        all_rows = self.options.season is None and self.options.where is None
        return footprint(*self.shape[:2], self.parts, len(self.learners), all_rows, cores)
