"""The two forms of `where`: a condition on the variables, and a boolean series. Both are kept as text.

condition   any of: conjunction or conjunction ...
conjunction negation and negation ...
negation    not negation | ( condition ) | operand | operand < operand <= operand ...
operand     number | name | `any name` | raw(operand) | anomaly(operand) | abs(operand)
"""

from __future__ import annotations

import base64
import io
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from causaldask.errors import InputError

if TYPE_CHECKING:
    import numpy as np

MASK = "mask:"  # starts the text of a boolean series
FUNCTIONS = ("raw", "anomaly", "abs")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_MOST_TOKENS = 150  # keeps the parser's recursion within Python's limit
_SYNONYMS = {"&": "and", "&&": "and", "|": "or", "||": "or", "~": "not", "!": "not", "=": "=="}
_SYNONYMS |= {"≥": ">=", "≤": "<=", "≠": "!="} | {word: word for word in ("and", "or", "not")}
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>[-+\u2212]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))|(?P<name>\w[\w.]*)"""
    r"""|(?P<quoted>`[^`]+`|"[^"]+"|'[^']+')|(?P<symbol>[<>=!]=|&&|\|\||\S))"""
)


@dataclass(frozen=True)
class Expression:
    """An operation on its `parts`, or a leaf: a "name" or a "number", spelt in `text`."""

    operation: str
    parts: tuple[Expression, ...] = ()
    text: str = ""


def condition(value: Any) -> str:
    """The check of the option `where`."""
    if not isinstance(value, str):
        return _pack(value)
    if value.startswith(MASK):
        unpack(value)
    else:
        parse(value)
    return value.strip()


@lru_cache(maxsize=16)
def parse(text: str) -> Expression:
    parser = _Parser(text)
    tree = parser.joined("or")
    parser.expect("end", "'and', 'or' or a comparison")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, [_token(match) for match in _TOKEN.finditer(text)]
        if len(self.tokens) > _MOST_TOKENS:
            raise InputError(f"where has over {_MOST_TOKENS} words: give a boolean series instead")
        self.tokens.append(("end", ""))

    def take(self, *kinds: str) -> tuple[str, str] | None:
        return self.tokens.pop(0) if self.tokens[0][0] in kinds else None

    def expect(self, kind: str, wanted: str) -> str:
        if token := self.take(kind):
            return token[1]
        found = repr(self.tokens[0][1]) if self.tokens[0][1] else "its end"
        raise InputError(
            f"where={self.text!r} needs {wanted} at {found}. Write it like 'nino34 > 0.5 and not iod < 0', "
            "with `backticks` round a name that has spaces or signs"
        )

    def joined(self, word: str) -> Expression:
        parts: list[Expression] = []
        while not parts or self.take(word):
            parts.append(self.joined("and") if word == "or" else self.negation())
        return Expression(word, tuple(parts)) if len(parts) > 1 else parts[0]

    def negation(self) -> Expression:
        if self.take("not"):
            return Expression("not", (self.negation(),))
        if self.take("("):
            inner = self.joined("or")
            self.expect(")", "')'")
            return inner
        left, comparisons = self.operand(), []
        while sign := self.take(*COMPARISONS):
            comparisons.append(Expression(sign[0], (left, left := self.operand())))
        if not comparisons:  # a column of true and false
            return Expression("!=", (Expression("raw", (left,)), Expression("number", text="0")))
        return Expression("and", tuple(comparisons))

    def operand(self) -> Expression:
        if number := self.take("number"):
            return Expression("number", text=number[1])
        name = self.expect("name", "a variable or a number")
        if name.lower() in FUNCTIONS and self.take("("):
            inner = self.operand()
            self.expect(")", "')'")
            return Expression(name.lower(), (inner,))
        return Expression("name", text=name)


def _token(match: re.Match[str]) -> tuple[str, str]:
    """The kind of a token, and its text."""
    text = match[0].strip()
    if match["quoted"]:
        return "name", text[1:-1]
    if match["number"] or text.lower() in ("true", "false"):
        return "number", {"true": "1", "false": "0"}.get(text.lower(), text.replace("\N{MINUS SIGN}", "-"))
    return _SYNONYMS.get(text.lower(), "name" if match["name"] else text), text


def _pack(mask: Any) -> str:
    """A boolean series as text, so that a result's settings can repeat the run."""
    import numpy as np

    values = np.asarray(mask.fillna(False) if hasattr(mask, "fillna") else mask)
    if values.ndim != 1 or not len(values) or not np.isin(values, (0, 1)).all():
        raise InputError("where must be a condition, or a series of True and False along time alone")
    index: Any = (
        next(iter(mask.indexes.values()), None) if hasattr(mask, "indexes") else getattr(mask, "index", None)
    )
    arrays = {"values": values.astype(bool)}
    if hasattr(index, "month"):
        index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
        index = index.tz_convert(None) if getattr(index, "tz", None) else index
        fields = ("year", "month", "day", "hour", "minute", "second", "microsecond")
        arrays["dates"] = np.array([getattr(index, field) for field in fields], np.int32)
    elif hasattr(index, "dtype") and index.dtype.kind in "iuf" and list(index[:2]) != [0, 1]:
        arrays["numbers"] = np.asarray(index, float)
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return MASK + base64.urlsafe_b64encode(buffer.getvalue()).decode()


@lru_cache(maxsize=2)
def unpack(text: str) -> dict[str, np.ndarray]:
    """The `values` of a boolean series, with the `dates` (a row per field) or `numbers` of its index."""
    from zipfile import BadZipFile

    import numpy as np

    try:
        arrays = dict(np.load(io.BytesIO(base64.urlsafe_b64decode(text.removeprefix(MASK)))))
        return arrays | {"values": arrays["values"]}
    except (ValueError, KeyError, EOFError, BadZipFile):
        raise InputError("where holds a boolean series that was cut short: give the series again") from None
