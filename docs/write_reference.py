"""Write the option tables of reference.md, from the commands and their Options classes."""

import io
import re
from contextlib import redirect_stdout, suppress
from dataclasses import fields
from inspect import get_annotations
from pathlib import Path

from causaldask.cli import COMMANDS, main
from causaldask.options.base import Options, switch
from causaldask.options.keywords import meaning

PAGE = Path(__file__).with_name("reference.md")
MARKER = "<!-- The rest is written by write_reference.py. -->\n"


def help_of(command):
    with redirect_stdout(io.StringIO()) as text, suppress(SystemExit):
        main([command, "--help"])
    return text.getvalue()


def descendants(parent):
    return [member for child in parent.__subclasses__() for member in (child, *descendants(child))]


def title(options):
    return options.__doc__.splitlines()[0].rstrip(".")


def flag(spec):
    return "--" + spec.name.replace("_", "-")


def declared(options):
    return [spec for spec in fields(options) if spec.name in get_annotations(options)]


def place_in(text, options):
    """Where a command's help lists the options that a class declares, or -1."""
    flags = set(re.findall(r"--[\w-]+", text))
    listed = declared(options) and all(flag(spec) in flags for spec in declared(options))
    return text.find(f"\n{title(options)}:\n") if listed else -1


def row(spec):
    usage = flag(spec) if spec.metadata["check"] is switch else f"{flag(spec)} {spec.metadata['metavar']}"
    cells = f"`{usage}`", meaning(spec).replace("*", r"\*")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def tables():
    """One for each class that declares options, with the commands that take them."""
    takers = {}
    for command in COMMANDS:
        text = help_of(command)
        places = {options: place_in(text, options) for options in descendants(Options)}
        for options in sorted((options for options in places if places[options] >= 0), key=places.get):
            takers.setdefault(options, []).append(f"`{command}`")
    for options, commands in takers.items():
        rows = "".join(map(row, declared(options)))
        yield f"\n### {title(options)}\n\nFor {', '.join(commands)}.\n"
        yield f"\n| Option | Meaning |\n|---|---|\n{rows}"


def current_page():
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "".join(tables())


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
