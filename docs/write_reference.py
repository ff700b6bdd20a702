"""Write the option tables of reference.md from the Options classes."""

from collections import defaultdict
from dataclasses import fields
from inspect import get_annotations
from pathlib import Path

from causaldask.discovery.options import AssembleOptions, DiscoverOptions
from causaldask.forecasting.options import ForecastOptions, TuneOptions
from causaldask.options.base import switch
from causaldask.options.figures import FigureOptions
from causaldask.options.inputs import ReadOptions
from causaldask.simulation.options import SimulateOptions
from causaldask.spatial.options import MapOptions, ModesOptions

PAGE = Path(__file__).with_name("reference.md")
MARKER = "<!-- The rest is written by write_reference.py. -->\n"
COMMANDS = {
    "discover": (DiscoverOptions, FigureOptions),
    "plan": (DiscoverOptions,),
    "assemble": (AssembleOptions, FigureOptions),
    "map": (MapOptions,),
    "modes": (ModesOptions,),
    "forecast": (ForecastOptions,),
    "tune": (TuneOptions,),
    "convert": (ReadOptions,),
    "simulate": (SimulateOptions,),
}


def row(spec):
    flag = "--" + spec.name.replace("_", "-")
    if spec.metadata["check"] is switch:
        usage, default = flag, ""
    else:
        usage = f"{flag} {spec.metadata['metavar']}"
        default = "" if spec.default in (None, ()) else f" (default: {spec.default})"
    meaning = (spec.metadata["help"] + default).replace("*", r"\*")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{usage}`", meaning)) + " |\n"


def tables():
    """One for each class that declares options, with the commands that inherit from it."""
    takers = defaultdict(list)
    for command, classes in COMMANDS.items():
        for owner in (owner for options in classes for owner in options.__mro__ if get_annotations(owner)):
            takers[owner].append(f"`{command}`")
    for owner, commands in takers.items():
        title = owner.__doc__.splitlines()[0].rstrip(".")
        rows = "".join(row(spec) for spec in fields(owner) if spec.name in get_annotations(owner))
        yield f"\n### {title}\n\nFor {', '.join(commands)}.\n\n| Option | Meaning |\n|---|---|\n{rows}"


def current_page():
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "".join(tables())


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
