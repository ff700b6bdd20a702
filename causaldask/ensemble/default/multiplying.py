"""The tasks that take cross-products. Those of many variables are shared out."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from causaldask.ensemble.default.moments import BatchMoments
from causaldask.ensemble.default.sharing import AsTasks, target_groups
from causaldask.ensemble.default.survey import (
    Measurement,
    Survey,
)
from causaldask.execution.graph import Graph, Keep, Node
from causaldask.learners.pooled.dispatch import stacked
from causaldask.learners.pooled.pool import runs_of
from causaldask.learners.pooled.sample import Sample, lag_products
from causaldask.learners.pooled.stretch import Stretch
from causaldask.preprocessing.cleaning import Cleaning
from causaldask.stats.products import FOLDED_WIDTH

TASK_PRODUCTS = 2**30  # rows times variables squared: with the usual lags, a sixth of a second


def sample_of(graph: Graph, survey: Node, partitions: list[int], variables: int) -> Node:
    """The node of a Sample. `partitions` has that of each piece of the survey."""
    left_out = [number < 0 for number in partitions]
    numbered = graph.task("lag", partial(_numbered, partitions), survey, settings=left_out)
    shared = AsTasks(graph, numbered, target_groups(variables), keyed=True)
    strip = [shared.by_target("lag", _strip, join=stacked)] if variables > FOLDED_WIDTH else []
    return shared.once("lag", _sample, *strip)


def moments_of(graph: Graph, design: Node, cleaned: Node, rows: int, variables: int, label: str) -> Node:
    """The node of a batch's BatchMoments, which a store keeps under `label`."""
    inputs, groups = [design, cleaned], target_groups(variables, rows * variables**2 // TASK_PRODUCTS or 1)
    if len(groups) > 1:
        shared = AsTasks(graph, design, groups, keyed=True)
        inputs.append(shared.by_target("moments", _strips, cleaned, join=_joined_strips))
    return graph.task("moments", BatchMoments.measure, *inputs, settings=(), keep=Keep(BatchMoments, label))


def _numbered(numbers: list[int], survey: Survey) -> Survey:
    """With its steps numbered by partition."""
    partition = np.array([*numbers, -1])[survey.stretch.partition]
    return replace(survey, stretch=replace(survey.stretch, partition=partition))


def _strip(survey: Survey, variables: range) -> np.ndarray:
    return lag_products(survey.stretch, survey.terms.depth, variables)


def _sample(survey: Survey, strip: np.ndarray | None = None) -> Sample:
    return Sample.of(survey.stretch, survey.terms, strip).for_searching()


def _strips(design: Measurement, variables: range, cleaned: tuple[Stretch, Cleaning]) -> list[np.ndarray]:
    return [lag_products(run, design.terms.depth, variables) for _, run in runs_of(cleaned[0], design.terms)]


def _joined_strips(*groups: list[np.ndarray]) -> list[np.ndarray]:
    return [np.concatenate(strip) for strip in zip(*groups, strict=True)]
