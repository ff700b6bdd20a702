"""Boxes of latitude and longitude, as users type them."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from causaldask.errors import InputError
from causaldask.io.grids import Grid
from causaldask.options.base import suggest
from causaldask.wording import listed

OCEAN_BOXES = {
    "nino12": "10S-0,90W-80W",
    "nino3": "5S-5N,150W-90W",
    "nino34": "5S-5N,170W-120W",
    "nino4": "5S-5N,160E-150W",
    "iod_west": "10S-10N,50E-70E",
    "iod_east": "10S-0,90E-110E",
    "iob": "20S-20N,40E-100E",
    "atl3": "3S-3N,20W-0",
    "tna": "5.5N-23.5N,57.5W-15W",
    "tsa": "20S-0,30W-10E",
    "north_atlantic": "0-60N,80W-0",
}
BOXES = OCEAN_BOXES | {
    "global": "90S-90N,0-360",
    "tropics": "23.5S-23.5N,0-360",
    "nh": "0-90N,0-360",
    "sh": "90S-0,0-360",
    "arctic": "66.5N-90N,0-360",
    "antarctic": "90S-66.5S,0-360",
    "sahel": "10N-20N,20W-10E",
}
DIFFERENCES = {"dmi": "iod_west-iod_east"}  # the Dipole Mode Index (Saji et al. 1999)
_SEA_TEMPERATURE = ("sst", "tos", "ts", "skt", "analysed_sst", "sea_surface_temperature")
_EDGE = r"([-+]?\d+(?:\.\d*)?)°?([{}]?)"
_RANGE = rf"{_EDGE}(?:[-:–]|\.\.){_EDGE}"  # noqa: RUF001
_BOX = re.compile(rf"(?:(.+?):)??{_RANGE.format('NS', 'NS')},{_RANGE.format('EW', 'EW')}", re.I)
_SLACK = 1e-4  # degrees; coordinates are often float32


class Region(NamedTuple):
    text: str
    name: str
    variable: str
    south: float
    north: float
    west: float
    east: float
    minus: Region | None = None  # a box whose mean is subtracted

    @property
    def boxes(self) -> tuple[Region, ...]:
        return (self._replace(minus=None), self.minus) if self.minus else (self,)

    def cells(self, grid: Grid) -> np.ndarray:
        """Which cells have their centres in the box, which runs east from its western edge, or in either."""
        if self.minus:
            return np.any([box.cells(grid) for box in self.boxes], axis=0)
        width = 360 if self.east - self.west >= 360 else (self.east - self.west) % 360
        inside = (grid.longitude - self.west + _SLACK) % 360 <= width + 2 * _SLACK
        inside &= (grid.latitude >= self.south - _SLACK) & (grid.latitude <= self.north + _SLACK)
        if not (inside := inside & (grid.weights > 0)).any():
            raise InputError(
                f"the region {self.text!r} holds no cell of {self.variable}, whose grid covers latitudes "
                f"{np.nanmin(grid.latitude):g} to {np.nanmax(grid.latitude):g} and longitudes "
                f"{np.nanmin(grid.longitude):g} to {np.nanmax(grid.longitude):g}"
            )
        return inside

    def __str__(self) -> str:
        west, east = ((edge + 180) % 360 - 180 for edge in (self.west, self.east))
        around = (
            f"{_degrees(west, 'EW')}-{_degrees(east, 'EW')}"
            if self.east - self.west < 360
            else "all longitudes"
        )
        box = f"{_degrees(self.south, 'NS')}-{_degrees(self.north, 'NS')}, {around}"
        return f"{box} less that over {self.minus}" if self.minus else box


def _degrees(value: float, letters: str) -> str:
    return f"{abs(value):g}{letters[value < 0] if value % 180 else ''}"


def parse_regions(texts: tuple[str, ...], gridded: Collection[str]) -> list[Region]:
    """Read each [NAME=][VARIABLE:]BOX[-BOX]. One without a name takes its box's, or else its variable's."""
    if texts and not gridded:
        raise InputError(f"cannot take the region {texts[0]!r}: no variable has latitude, longitude and time")
    boxes, faults = dict[str, Region](), dict[str, InputError]()
    for text in texts:
        try:
            boxes[text] = _parse(text, gridded)
        except InputError as error:
            faults[text] = error
    named = {region.name: region for region in boxes.values()}
    regions = [boxes.get(text) or _difference(text, gridded, named, faults[text]) for text in texts]
    for name in (names := [region.name for region in regions]):
        if names.count(name) > 1:
            raise InputError(f"two regions are called {name!r}: name each, as in --region NAME={texts[-1]}")
    return regions


def _difference(text: str, gridded: Collection[str], named: dict[str, Region], fault: InputError) -> Region:
    """Two boxes with a minus between them. Either may be one of the `named` regions."""
    name, _, rest = (word.strip() for word in text.rpartition("="))
    if _key(name) in DIFFERENCES and rest in gridded:
        rest = f"{rest}:{name}"
    variable, _, terms = rest.partition(":") if rest.partition(":")[0] in gridded else ("", "", rest)
    name, terms = (
        name or _key(terms) * (_key(terms) in DIFFERENCES) or terms,
        DIFFERENCES.get(_key(terms), terms),
    )
    for minus in re.finditer("[-\u2212]", terms):
        sides = terms[: minus.start()].strip(), terms[minus.end() :].strip()
        if all(
            side in named or _key(side) in BOXES or _BOX.fullmatch(re.sub(r"\s+", "", side)) for side in sides
        ):
            variable = variable or next((named[side].variable for side in sides if side in named), "")
            variable = _variable(variable, text, sides[0], gridded)
            one, other = (
                named.get(side)
                or _parse(side if side.startswith(f"{variable}:") else f"{variable}:{side}", gridded)
                for side in sides
            )
            if one.variable != other.variable:
                raise InputError(
                    f"the region {text!r} mixes {one.variable} and {other.variable}: use one variable"
                )
            return one._replace(text=text, name=name, minus=other)
    raise fault


def _parse(text: str, gridded: Collection[str]) -> Region:
    name, _, rest = (word.strip() for word in text.rpartition("="))
    variable, _, box = rest.rpartition(":")
    if _key(name) in BOXES and rest in gridded:
        variable, box = rest, name
    known = _key(box) if _key(box) in BOXES else ""
    match = _BOX.fullmatch(BOXES[known] if known else re.sub(r"\s+", "", rest))
    if not match:
        raise InputError(
            f"cannot read the region {text!r}: write it like wind=u:5S-5N,160E-170W, or name a box"
            + suggest(box, BOXES | DIFFERENCES)
        )
    variable = _variable(variable if known else match[1], text, known, gridded)
    south, north, west, east = _edges(match, 2, "S") + _edges(match, 6, "W")
    if max(abs(south), abs(north)) > 90:
        raise InputError(f"the region {text!r} must give its latitudes first, from 90S to 90N")
    if match[7].upper() == match[9].upper() == "W" and west > east:
        west, east = east, west  # 120W-170W is as often written as 170W-120W
    return Region(text, name or known or variable, variable, min(south, north), max(south, north), west, east)


def _key(name: str) -> str:
    return re.sub(r"[.+ ]", "", name.lower()).replace("ñ", "n").replace("-", "_")


def _edges(match: re.Match[str], at: int, negative: str) -> list[float]:
    """Two edges. In 10-20S the one letter serves both."""
    letters = match[at + 1] or match[at + 3], match[at + 3]
    return [float(match[at + 2 * i]) * (-1 if letters[i].upper() == negative else 1) for i in (0, 1)]


def sea_temperatures(box: str, gridded: Collection[str]) -> list[str]:
    """The variables that the name of an ocean box, such as nino34, is taken to mean."""
    at_sea = _key(box) in OCEAN_BOXES | DIFFERENCES or _key(box.partition("-")[0]) in OCEAN_BOXES
    return [name for name in gridded if name.lower() in _SEA_TEMPERATURE and at_sea]


def _variable(named: str | None, text: str, box: str, gridded: Collection[str]) -> str:
    if named and named not in gridded:
        raise InputError(f"the region {text!r} needs a gridded variable {named!r}{suggest(named, gridded)}")
    choices = [named] if named else sea_temperatures(box, gridded) or list(gridded)
    if len(choices) > 1:
        name, equals, rest = text.rpartition("=")
        raise InputError(
            f"the region {text!r} could be of {listed(choices)}: say which, as in "
            f"--region {name}{equals}{choices[0]}:{rest}"
        )
    return choices[0]
