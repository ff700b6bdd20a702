"""A column of text as class labels, for a study that predicts them."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from causaldask.errors import InputError
from causaldask.io.tables.source import Block, Table
from causaldask.options.base import option
from causaldask.options.inputs import InputOptions

_MOST_TEXTS = 1000
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "null")


@dataclass(frozen=True, kw_only=True)
class LabelRequest(InputOptions):
    """Options under which tables give one column as a variable, even if it holds text or looks like flags."""

    column: str = option("", str, "the column of labels")
    texts: dict[float, str] = option(None, dict, "filled while opening, with the text behind each number")

    @classmethod
    def beside(cls, options: InputOptions, column: str) -> LabelRequest:
        return cls(
            **{f.name: getattr(options, f.name) for f in fields(InputOptions)}, column=column, texts={}
        )

    def place(self, names: list[str], head: list[Any]) -> int:
        """The number of the column, if the table has it as text; else -1."""
        return next(
            (
                i
                for i, name in enumerate(names)
                if name == self.column and not isinstance(head[i], np.ndarray)
            ),
            -1,
        )

    def coded(self, table: Table, number: int) -> Table:
        for block in range(table.blocks):
            texts = table.columns(block, [number])[0][0].unique().drop_null()[: 2 * _MOST_TEXTS].to_pylist()
            self.texts.update({code: text.strip() for text in texts if (code := _code(text)) == code})
            if len(self.texts) > _MOST_TEXTS:
                raise InputError(
                    f"{self.column} has over {_MOST_TEXTS:,} values, too many for classes: merge some"
                )
        return _Coded(table, number, table.names, table.index, table.blocks)


@dataclass(frozen=True, eq=False)
class _Coded:
    table: Table
    number: int
    names: tuple[str, ...]
    index: int
    blocks: int

    def columns(self, block: int, numbers: Sequence[int]) -> Block:
        columns, remarks = self.table.columns(block, numbers)
        return [
            _codes(own) if i == self.number else own for i, own in zip(numbers, columns, strict=True)
        ], remarks

    def identity(self) -> str | None:
        return self.table.identity()


def _code(text: str) -> float:
    """A hash, so that a label's number depends on no other row, and is the same in every file."""
    if text.strip().lower() in _BLANKS:
        return np.nan
    return float(2**40 + int.from_bytes(hashlib.sha256(text.strip().encode()).digest()[:5]))


def _codes(column: Any) -> np.ndarray:
    encoded = column.fill_null("").dictionary_encode()
    return np.array([_code(text) for text in encoded.dictionary.to_pylist()])[encoded.indices.to_numpy()]
