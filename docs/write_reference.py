"""Write the option tables of reference.md, from the commands and their Options classes."""

import io
import os
import re
from contextlib import redirect_stdout, suppress
from dataclasses import fields
from inspect import get_annotations
from pathlib import Path
from unittest.mock import patch

from causaldask.cli import COMMANDS, main
from causaldask.options.base import Options, switch
from causaldask.options.keywords import meaning

PAGE = Path(__file__).with_name("reference.md")
MARKER = "<!-- The rest is written by write_reference.py. -->\n"


def help_of(command):
    """With no line wrapped."""
    wide = patch.dict(os.environ, COLUMNS="10000", NO_COLOR="1")
    with wide, redirect_stdout(io.StringIO()) as text, suppress(SystemExit):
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
    listed = declared(options) and all(
        flag(spec) in text and spec.metadata["help"] in text for spec in declared(options)
    )
    return text.find(f"\n{title(options)}:\n") if listed else -1


def option_row(spec):
    usage = flag(spec) if spec.metadata["check"] is switch else f"{flag(spec)} {spec.metadata['metavar']}"
    return f"`{usage}`", meaning(spec).replace("*", r"\*")


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def option_tables(helps):
    """One for each class that declares options, with the commands that take them."""
    takers = {}
    for command, text in helps.items():
        places = {options: place_in(text, options) for options in descendants(Options)}
        for options in sorted((options for options in places if places[options] >= 0), key=places.get):
            takers.setdefault(options, []).append(f"`{command}`")
    for options, commands in takers.items():
        yield f"\n### {title(options)}\n\nFor {', '.join(commands)}.\n\n"
        yield table(["Option", "Meaning"], map(option_row, declared(options)))


def other_flags(helps):
    """Those that a command adds itself, which its help lists under "options"."""
    rows = []
    for command, text in helps.items():
        section = text.partition("\noptions:\n")[2].partition("\n\n")[0]
        for usage, words in re.findall(r"^  (?:-o.*?, )?(--.+?)\s{2,}(\S.*)", section, re.MULTILINE):
            rows.append((f"`{command}`", f"`{usage}`", words))
    return "\n### Flags of single commands\n\n" + table(["Command", "Flag", "Meaning"], rows)


def current_page():
    helps = {command: help_of(command) for command in COMMANDS}
    written = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return "".join([written, MARKER, *option_tables(helps), other_flags(helps)])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
