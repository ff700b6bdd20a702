"""Find the variables that only describe another: quality flags, uncertainties, a total beside its anomaly.

A name alone proves little, since `SD` may be snow depth and `qc` cloud water. So a telling word counts only
if the rest of the name is another variable's, or if the values agree with it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

QUALITY, UNCERTAINTY, LIMIT = "a quality flag", "an uncertainty", "a confidence limit"
COUNT, TOTAL, ANCILLARY = "a count of observations", "a total beside its anomaly", "an ancillary variable"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])")


_OTHER_LIMIT = {"lower": "upper", "upper": "lower", "lo": "hi", "hi": "lo", "lcl": "ucl", "ucl": "lcl"}
# Per kind: words that need no second witness, and words that need the name of the variable they describe.
_MARKS = {
    QUALITY: (
        _words("q[cn]? ?flags?|quality (flags?|codes?|control)|qualitaets ?(niveau|byte)|ssitc"),
        _words("f|q[acnb]?|qaqc|qual|quality|[msq]?flags?|flg|status|attributes|cd|source"),
    ),
    UNCERTAINTY: (
        _words(
            "(rand|joint)?unc|uncert|uncertaint(y|ies)|(standard|std) ?err(or)?|error variance|st?d? ?dev of"
        ),
        _words("errs?|errors?|sem?|sd|std|st?d? ?dev|standard deviation|sigma|ci|precision"),
    ),
    LIMIT: (
        _words(
            r"confidence (limit|interval|bound)|(low|lower|upper|high) ?(ci|cl|bound)|ci ?\d* ?(low|up|hi)\w*"
        ),
        _words("|".join(_OTHER_LIMIT)),
    ),
    COUNT: (
        _words(
            "n(um)? ?(obs|days|samples)|number of (obs|observations)|period over which|days of accumulation"
        ),
        _words("n|count|samples"),
    ),
}
_ANOMALY = _words(r"anom\w*|ssta|departures?|de ?season\w*|seasonally adj\w*")
_RANGE_END = _words(r"lo|low|lower|hi|high|upper|[pq](0?5|10|90|95|0?25|975)|(2 5|97 5)")
_ABSOLUTE = _words("total|abs|absolute|actual|raw")
_PLAIN = _words("avg|mean|average|value|total")
_CF_MODIFIERS = {"status_flag": QUALITY, "quality_flag": QUALITY, "standard_error": UNCERTAINTY}
_CF_MODIFIERS |= {"number_of_observations": COUNT, "detection_minimum": UNCERTAINTY}
_MOST_CODES = 12  # distinct values of a quality flag
_MOST_LIMITS = 50  # variables
_MOST_PAIRED = 300  # variables; beyond this, only those named as anomalies are compared with the others


def companions(
    names: Sequence[str],
    sample: np.ndarray | None = None,
    attrs: Sequence[Mapping[str, Any]] | None = None,
    months: np.ndarray | None = None,
) -> dict[str, str]:
    """The reason why each companion is no variable. At least one name always stays.

    Parameters
    ----------
    names : the variables.
    sample : some consecutive (time, variable) values, with NaN for flags.
    attrs : the CF attributes of each variable.
    months : the calendar month of each row of the sample.
    """
    found = dict(_declared(names, attrs or ()))
    spaced = [_spaced(name) for name in names]
    glued = [re.fullmatch("(.+?)(qc|flag|err|unc|sd|std)", name) for name in spaced]
    spaced = [
        f"{g[1]} {g[2]}" if g and g[1] in spaced else name for g, name in zip(glued, spaced, strict=True)
    ]
    stems = {" ".join(_PLAIN.sub("", name).split()) for name in spaced} | set(spaced)
    for i, name in enumerate(names):
        if reason := _named(spaced[i], stems, None if sample is None else sample[:, i]):
            found.setdefault(name, reason)
    if sample is not None and len(sample) >= 24:
        kept = [i for i, name in enumerate(names) if name not in found]
        own, values = [spaced[i] for i in kept], sample[:3000, kept]
        found |= {names[kept[i]]: TOTAL for i in totals(own, sample[:, kept], months)}
        found |= {names[kept[i]]: LIMIT for i in _limits(own, values)}
    return found if len(found) < len(set(names)) else {}


def is_anomaly(name: str) -> bool:
    return bool(_ANOMALY.search(_spaced(name)))


def totals(names: Sequence[str], sample: np.ndarray, months: np.ndarray | None) -> list[int]:
    """The columns of a sample, as for `companions`, that are totals beside their anomalies."""
    if len(sample) < 24:
        return []
    seasons = np.zeros(len(sample), int) if months is None else months
    return list(_totals([_spaced(name) for name in names], sample[:3000], seasons[:3000]))


def _declared(names: Sequence[str], attrs: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    for name, own in zip(names, attrs, strict=False):
        standard = str(own.get("standard_name", ""))
        yield from ((name, reason) for word, reason in _CF_MODIFIERS.items() if standard.endswith(word))
        # CF describes class labels, such as a land cover, by flag values too.
        meanings = str(own.get("flag_meanings", "")).lower()
        if "flag_masks" in own or re.search("good|bad|suspect|quality|valid|pass|fail|missing", meanings):
            yield name, QUALITY
        listed = str(own.get("ancillary_variables", "")).split()
        yield from ((other, ANCILLARY) for other in listed if other in names and other != name)


def _spaced(name: str) -> str:
    """Lower-case words, without a unit in brackets."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\s[(\[].*", "", name.replace("#", "n ")))
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _named(name: str, stems: set[str], column: np.ndarray | None) -> str | None:
    for reason, (sure, likely) in _MARKS.items():
        if sure.search(name):
            return reason
        for word in likely.finditer(name):
            rest = " ".join(f"{name[: word.start()]} {name[word.end() :]}".split())
            if _bears_out(reason, word[0], rest, stems, column):
                return reason
    return None


def _bears_out(reason: str, word: str, rest: str, stems: set[str], column: np.ndarray | None) -> bool:
    """Whether the rest of a name, and the values, agree with a word in it that may mark a companion."""
    values = np.empty(0) if column is None else column[~np.isnan(column)]
    beside = bool(rest) and rest in stems
    if reason == QUALITY:
        codes = column is not None and len(np.unique(values)) <= _MOST_CODES and not (values % 1).any()
        if beside:  # beside `air`, `air_quality` is a measurement
            return (
                codes
                or word in ("qc", "flag", "attributes")
                or (len(word) > 2 and bool(((values >= 0) & (values <= 1)).all()))
            )
        mostly_one = codes and 2 * np.unique(values, return_counts=True)[1].max(initial=0) >= len(values)
        alone = not rest and (
            word in ("qa", "qb") or "fl" in word or (word.startswith("qual") and mostly_one)
        )
        return codes and (word in ("qc", "qn", "qaqc") or alone)
    if reason == LIMIT:
        mate = _OTHER_LIMIT[word]
        return beside and bool({f"{rest} {mate}", f"{mate} {rest}"} & stems)
    bare = not rest and len(word) > 2 and word != "sigma" and bool((values % 1).any())
    if word == "se" and f"{rest} nw" in stems:  # the south-east
        return False
    return bool((values >= 0).all()) and (beside or bare)


def _totals(names: list[str], values: np.ndarray, months: np.ndarray) -> Iterator[int]:
    """Columns that are another column plus a value for each calendar month.

    They are compared by their steps, so that a shared trend or a moving base period makes no difference.
    """
    named = np.array([bool(_ANOMALY.search(name)) for name in names])
    whole = np.array([bool(_ABSOLUTE.search(name)) for name in names])
    may_pair = len(names) <= _MOST_PAIRED and (whole.any() or months.min() < months.max())
    candidates = np.flatnonzero(named | may_pair)
    if not len(candidates):
        return
    cycles = _monthly_means(values, months)
    steps = np.diff(values, axis=0)
    steps = np.nan_to_num(steps - _monthly_means(steps, months[1:] * 13 + months[:-1]))
    products = steps.T @ steps[:, candidates]
    squares, swings, levels = np.einsum("ij,ij->j", steps, steps), cycles.std(0), cycles.mean(0)
    for column, anomaly in enumerate(candidates):
        misfit = squares + squares[anomaly] - 2 * products[:, column]
        # A near copy is no total unless a name says so, or it adds a cycle and little else.
        if named[anomaly]:
            found = (misfit < 0.35**2 * squares[anomaly]) & ~named
        else:
            size = np.nan_to_num(values[:, anomaly]).std()
            cyclic = (swings > 2 * swings[anomaly]) | (whole & ~whole[anomaly] & (np.abs(levels) > 3 * size))
            found = (misfit < 0.1**2 * squares[anomaly]) & cyclic & (abs(levels[anomaly]) < size) & ~named
        yield from np.flatnonzero(found).tolist()


def _limits(names: list[str], values: np.ndarray) -> Iterator[int]:
    """Columns that enclose another evenly and move with it, and are nameless or named as ends of a range."""
    ends = np.flatnonzero([not name or bool(_RANGE_END.search(name)) for name in names])
    if len(ends) < 2 or len(names) > _MOST_LIMITS:
        return
    values = values[~np.isnan(values).any(1)]
    for middle in values.T if len(values) >= 24 else ():
        offsets = values[:, ends] - middle[:, None]
        follows = np.diff(offsets, axis=0).std(0) < 0.5 * np.diff(middle).std()
        below, above = (np.flatnonzero(follows & (sign * offsets > 0).all(0)) for sign in (-1, 1))
        for low, high in product(below, above):
            width, skew = offsets[:, high] - offsets[:, low], offsets[:, high] + offsets[:, low]
            if (names[ends[low]] and names[ends[high]]) or np.abs(skew).mean() < 0.1 * width.mean():
                yield from ends[[low, high]].tolist()


def _monthly_means(values: np.ndarray, months: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows of its month."""
    groups = np.unique(months, return_inverse=True)[1]
    members = (np.arange(groups.max() + 1)[:, None] == groups).astype(float)
    return (members @ np.nan_to_num(values) / np.maximum(members @ ~np.isnan(values), 1))[groups]
