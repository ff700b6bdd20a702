"""Cut a series into the partitions that vote."""

from __future__ import annotations

from dataclasses import dataclass

from causaldask.discovery.options import DiscoverOptions
from causaldask.ensemble.conclusion import Period
from causaldask.ensemble.default import batches
from causaldask.execution import layout, limits
from causaldask.execution.layout import Spans
from causaldask.io.series import Series
from causaldask.learners.pooled import constants

# The default method holds cross-products and ballots by partition. These bound all of them, in values.
MOST_PRODUCTS, MOST_BALLOTS = 2**25, 2**22
PAPER_PARTITIONS, USUAL_PARTITIONS = 48, 12

Cut = tuple[list[Spans], list[Period], list[str]]  # the partitions, their labels, and lines for the account


@dataclass(frozen=True)
class Partitioning:
    """Blocks that stay in place as rows are appended, or else equal parts of the window."""

    series: Series
    options: DiscoverOptions
    max_lag: int

    def __post_init__(self) -> None:
        what = "the input" if self._kept == self.series.lengths else "the window"
        limits.check_shape(len(self.series.names), self._kept, self.max_lag, what)

    @property
    def _window(self) -> int:
        return (
            layout.rows_in(self.options.window, self.series)
            if self.options.window
            else max(self.series.lengths)
        )

    @property
    def _kept(self) -> tuple[int, ...]:
        window = self._window
        return tuple(min(length, window) for length in self.series.lengths)

    def for_majority(self) -> Cut:
        """Each partition must hold enough rows to find the graph by itself."""
        size, kept = len(self.series.names), self._kept
        fewest, largest = max(5000, 20 * size * self.max_lag), 2**22 // size
        if parts := self._as_asked():
            return self._labelled(parts)
        if len(kept) < 5 and max(kept) >= fewest:
            return self._labelled(
                self._blocks(layout.power_of_two(max(min(sum(kept) / 64, largest), fewest)))
            )
        parts = self._equal(min(sum(kept) // fewest, len(kept), PAPER_PARTITIONS))
        too_long = max(map(layout.length, parts)) > largest
        return self._labelled(
            self._blocks(layout.power_of_two(max(largest // 2, fewest))) if too_long else parts
        )

    def for_pooling(self) -> Cut:
        """Partitions only check the whole series' links, so they may be short. Too many are joined."""
        size, kept, notes = len(self.series.names), self._kept, []
        fewest, is_long = max(60, 10 * self.max_lag), sum(kept) > batches.sample_rows(size)
        if not (parts := self._as_asked()):
            if len(kept) >= 5:
                parts = self._equal(min(sum(kept) // fewest, len(kept), PAPER_PARTITIONS))
            elif self.options.window or is_long:
                parts = self._blocks(layout.power_of_two(max(sum(kept) / 16, fewest)))
            else:
                parts = self._equal(min(sum(kept) // fewest, USUAL_PARTITIONS))
        columns = size * (max(self.max_lag, constants.USUAL_LAG) + 2)
        most = max(min(MOST_BALLOTS // size**2, MOST_PRODUCTS // columns**2 if is_long else len(parts)), 1)
        if (step := layout.power_of_two(-(-len(parts) // most))) > 1:
            if self.options.partitions or self.options.block_size:
                notes.append(f"joined the {len(parts):,} partitions in groups of {step}, to bound the memory")
            parts = [sum(parts[start : start + step], ()) for start in range(0, len(parts), step)]
        return self._labelled(parts, *notes)

    def _as_asked(self) -> list[Spans]:
        if self.options.block_size:
            return self._blocks(layout.rows_in(self.options.block_size, self.series))
        return self._equal(self.options.partitions) if self.options.partitions else []

    def _equal(self, count: int) -> list[Spans]:
        limits.check_partitions(count)
        return layout.from_the_end(
            layout.equal_parts(self._kept, max(count, 1)), self.series.lengths, self._window
        )

    def _blocks(self, rows: int) -> list[Spans]:
        lengths, window = self.series.lengths, self._window
        if self._kept != lengths and not self.options.block_size and window < 4 * rows:
            # Whole blocks would reach far behind so short a window.
            return self._equal(sum(self._kept) // rows)
        limits.check_partitions(sum(lengths) // rows)
        return layout.latest([(span,) for span in layout.blocks(lengths, rows)], lengths, window)

    def _labelled(self, parts: list[Spans], *notes: str) -> Cut:
        label = self.series.label
        periods = [
            (label(*part[0][:2]), label(part[-1].member, part[-1].stop - 1), layout.length(part))
            for part in parts
        ]
        if (rows := sum(period[2] for period in periods)) < sum(self.series.lengths):
            notes += (f"the window holds {rows:,} rows, from {periods[0][0]} to {periods[-1][1]}",)
        return parts, periods, list(notes)
