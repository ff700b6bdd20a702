"""Choose the features: the target's lagged causes, and whatever else predicts beyond them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causaldask.errors import InputError
from causaldask.execution import layout
from causaldask.execution.graph import Node
from causaldask.execution.reading import Reader
from causaldask.execution.runs import Run
from causaldask.forecasting.design import Design, Feature, variables_of
from causaldask.forecasting.models.examples import FEWEST_ROWS, Examples, Standardised
from causaldask.forecasting.models.linear import choose_penalties
from causaldask.forecasting.options import TrainingOptions
from causaldask.forecasting.tasks.normal import normal_of
from causaldask.forecasting.tasks.parents import discover_parents
from causaldask.forecasting.tasks.training import examples_task, joined
from causaldask.io.series import Series, Span
from causaldask.preprocessing.preprocessor import Preprocessor
from causaldask.wording import listed

USUAL_LAG = 3
# What may join the parents. On 22 climate indices and gauges, longer lags or more means gained under 0.2%.
_WIDER_LAG = 6
_WINDOWS = (16, 128)
_MOST_WIDER_FEATURES = 512
_TRIAL_VALUES = 2**21
_LEAST_ROWS_KEPT = 0.9
_KNOTS, _MOST_BENT, _ROWS_PER_BEND = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95), 16, 50
_NEGLIGIBLE = 0.003  # a share of the squared error, over all leads, that is not worth more features


@dataclass(frozen=True)
class Designer:
    """All of a Design but its features."""

    names: tuple[str, ...]
    target: str
    leads: range
    classes: tuple[float, ...]
    preprocessor: Preprocessor | None

    def design(
        self, features: Iterable[Feature], minor: Iterable[Feature] = (), means: bool = False
    ) -> Design:
        chosen = tuple(sorted({*features, *minor}))
        normal = normal_of(self.preprocessor, self.columns(chosen))
        return Design(
            self.target, chosen, self.leads, self.classes, normal, _WINDOWS * means, tuple(sorted(minor))
        )

    def columns(self, features: Sequence[Feature]) -> list[int]:
        return [self.names.index(name) for name in variables_of(self.target, features)]

    def latest(self, names: Iterable[str], lags: int) -> set[Feature]:
        """The last values that are known when a forecast is made."""
        return {(name, self.leads[-1] + lag) for name in names for lag in range(lags)}


def choose_features(
    designer: Designer,
    training: Series,
    usable: list[str],
    current: set[str],
    options: TrainingOptions,
    run: Run,
    notes: list[str],
) -> tuple[Design, Design]:
    """The design that was asked for, and one with all that could have been asked for.

    Of the `usable` variables, only the `current` ones can join the parents.
    """
    target, lags = designer.target, options.max_lag or USUAL_LAG
    if options.features == "columns":
        if not (others := designer.latest(set(usable) - {target}, 1)):
            raise InputError(f"the input has no column of numbers to predict {target} from")
        return (designer.design(others),) * 2
    if options.features == "lags":
        return (designer.design(designer.latest(usable, lags)),) * 2

    parents = set[Feature]()
    if len(usable) > 1:
        parents, lags = discover_parents(training, target, designer.classes, options)
    everything = designer.latest(usable, lags)
    if not (parents := parents & everything):
        parents = designer.latest([target], lags)
        notes.append(f"{target} has no parent, so its own past is a feature")
    chosen = designer.design(parents)
    if not designer.classes:
        candidates = [
            chosen,
            *_wider(
                designer, parents, [name for name in usable if name in current], options.max_lag or _WIDER_LAG
            ),
        ]
        reader = Reader(run.graph(), training)
        chosen = candidates[run.compute(reader.graph, _best_design_task(reader, candidates))[0]]
    if chosen.windows:
        notes.append(
            f"the means of {target} over its last {' and '.join(map(str, _WINDOWS))} steps are features too"
        )
    if chosen.minor:
        names = listed(dict.fromkeys(name for name, _ in chosen.minor))
        notes.append(f"more lags of {names} predict beyond the parents, and so are features too")
    return chosen, designer.design(everything)


def _wider(designer: Designer, parents: set[Feature], usable: list[str], lags: int) -> Iterator[Design]:
    """The parents with the target's level, then with its own past too, then with every variable's past.

    Discovery sees anomalies and asks for proof, so it leaves out slow drifts and many small contributions.
    """
    major, own = parents | designer.latest([designer.target], 1), designer.latest([designer.target], lags)
    others = designer.latest(usable, min(lags, _MOST_WIDER_FEATURES // max(len(usable), 1)))
    for added in (major, own, own | others):
        yield designer.design(major, added - major, means=True)


def _best_design_task(reader: Reader, designs: Sequence[Design]) -> Node:
    """The number of the first design whose ridge regression is as good as any, on the latest rows.

    Each design holds the columns of the one before it.
    """
    widest, lengths = designs[-1], reader.series.lengths
    rows = _TRIAL_VALUES // max(widest.width, len(widest.leads))
    spans, held = list[Span](), 0
    for span in reversed(layout.blocks(lengths, max(rows // 4, 1024))):
        spans, held = [span, *spans], held + span.stop - span.start
        if held >= rows:
            break
    pieces = (examples_task(reader, widest, span, gaps=True) for span in spans)
    return reader.graph.task("features", partial(_best_design, designs), *pieces)


def _best_design(designs: Sequence[Design], *pieces: Examples) -> int:
    """All are tried on the same rows. One whose gaps would cost many rows is not tried."""
    examples, widest = joined(pieces), designs[-1]
    places = {feature: number for number, feature in enumerate(widest.columns)}
    means = [*range(len(widest.features), widest.width)]
    columns = [[*(places[f] for f in design.features), *means[: len(design.windows)]] for design in designs]
    complete = [~np.isnan(examples.x[:, own]).any(axis=1) for own in columns]
    usable = [n for n, rows in enumerate(complete) if rows.sum() >= _LEAST_ROWS_KEPT * complete[0].sum()]
    rows = complete[usable[-1]]
    if rows.sum() < FEWEST_ROWS:
        return 0
    examples, errors = Examples(*(array[rows] for array in examples)), []
    bends = _bends(examples.x[:, columns[0]])
    for number in usable:
        roles = designs[number].roles
        roles = roles._replace(scales=np.append(roles.scales, np.full(bends.shape[1], 0.5)))
        data = Standardised.of(
            examples._replace(x=np.hstack([examples.x[:, columns[number]], bends])), roles, 0
        )
        errors.append(choose_penalties(data.x, data.y, roles.scales)[1] * data.outputs.spread**2)
    losses = np.log(np.array(errors) + 1e-300)
    losses -= losses[losses.mean(axis=1).argmin()]
    return usable[
        int(((losses.mean(axis=1) < _NEGLIGIBLE) & (losses.max(axis=1) < 4 * _NEGLIGIBLE)).argmax())
    ]


def _bends(parents: np.ndarray) -> np.ndarray:
    """Hinges of the parents. Without them, other variables would gain by standing in for a curved link."""
    if parents.shape[1] >= _MOST_BENT or len(parents) < _ROWS_PER_BEND * parents.shape[1] * len(_KNOTS):
        return parents[:, :0]
    return np.hstack([np.maximum(parents, knot) for knot in np.quantile(parents, _KNOTS, axis=0)])
