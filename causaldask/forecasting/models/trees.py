"""Decision trees and forests.

Classes are fitted as columns of 0 and 1, whose squared error is the Gini impurity.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

TREE_DEPTH, FOREST_DEPTH, FOREST_SIZE = 25, 10, 10  # as in Oliveira et al. (2023)
LEAF_ROWS = 5
_MOST_DEPTH = 64


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, end to end. Both children of a leaf are the leaf itself."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray  # a row per node: at most the threshold, and above it
    values: np.ndarray  # a row per node
    depth: int

    @classmethod
    def none(cls) -> Trees:
        empty = np.empty(0, np.int32)
        return cls(empty, empty, np.empty(0), empty.reshape(0, 2), np.empty((0, 0), np.float32), 0)

    @classmethod
    def of(cls, fitted: Any) -> Trees:
        """From a regression tree or forest of scikit-learn."""
        trees = [member.tree_ for member in getattr(fitted, "estimators_", [fitted])]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        below = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        children = np.where(below < 0, np.arange(len(below))[:, None], below + roots.repeat(sizes)[:, None])
        return cls(
            roots.astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            children.astype(np.int32),
            np.vstack([tree.value[..., 0] for tree in trees], dtype=np.float32),
            max(tree.max_depth for tree in trees),
        )

    def is_sound(self, inputs: int, outputs: int) -> bool:
        nodes = len(self.feature)
        return (
            self.roots.ndim == 1
            and 0 < len(self.roots) <= nodes
            and self.feature.shape == self.threshold.shape == (nodes,)
            and (self.children.shape, self.values.shape) == ((nodes, 2), (nodes, outputs))
            and isinstance(self.depth, int)
            and 0 <= self.depth <= _MOST_DEPTH
            and all(
                indices.dtype == np.int32 and indices.min() >= 0 and indices.max() < limit
                for indices, limit in ((self.roots, nodes), (self.children, nodes), (self.feature, inputs))
            )
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        """All rows go down a tree together, a level at a time."""
        cells, row_starts = x.ravel(), np.arange(len(x)) * x.shape[1]
        total = np.zeros((len(x), self.values.shape[1]))
        for root in self.roots:
            node = np.full(len(x), root, np.intp)
            for _ in range(self.depth):
                above = cells.take(row_starts + self.feature.take(node)) > self.threshold.take(node)
                node = self.children.take(2 * node + above).astype(np.intp)
            total += self.values.take(node, axis=0)
        return total / len(self.roots)


def grow_tree(seed: int, x: np.ndarray, y: np.ndarray) -> Trees:
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(max_depth=TREE_DEPTH, min_samples_leaf=LEAF_ROWS, random_state=seed)
    return Trees.of(tree.fit(x, y))


def grow_forest(seed: int, x: np.ndarray, y: np.ndarray) -> Trees:
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        FOREST_SIZE,
        max_depth=FOREST_DEPTH,
        min_samples_leaf=LEAF_ROWS,
        max_features=max(min(x.shape[1], 32), x.shape[1] // 3),
        random_state=seed,
    )
    return Trees.of(forest.fit(x, y[:, 0] if y.shape[1] == 1 else y))
