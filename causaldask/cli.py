"""The `causaldask` program. It imports only the command that it runs."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from importlib import import_module

from causaldask import __version__
from causaldask.errors import ClusterError, InputError

# Each command's module has `configure(parser)` and `run(arguments)`.
COMMANDS = {
    "demo": (
        "discovery.commands.demo",
        "simulate a system, find its graph and compare it with the truth",
    ),
    "discover": ("discovery.commands.discover", "find which variables drive which"),
    "effects": ("causal_effects.command", "find how much, and by which path, each variable moves the others"),
    "map": ("spatial.maps.command", "find where on a grid an index acts"),
    "modes": ("spatial.modes.command", "reduce a field to rotated EOF modes, and discover among them"),
    "network": ("spatial.network.command", "find the local flow and the teleconnections of whole fields"),
    "compare": ("comparison.command", "compare graphs by sign, lag and strength"),
    "forecast": ("forecasting.commands.forecast", "train a block ensemble and report its skill"),
    "tune": ("forecasting.commands.tune", "find the best block size and heuristic for forecasts"),
    "plan": ("discovery.commands.plan", "predict the tasks, memory and time of a discovery"),
    "assemble": ("discovery.commands.assemble", "rebuild a graph from a run store, without the data"),
    "store": ("housekeeping.command", "list or prune a run store"),
    "clean": ("cleaned.command", "write the series as they are analysed, without cycles and trends"),
    "convert": ("conversion.command", "write any input as a chunked, checksummed Zarr store"),
    "simulate": ("simulation.command", "write a test system and its true graph"),
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="causaldask", description="Find which time series drive which.")
    parser.add_argument("--version", action="version", version=f"causaldask {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (home, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name == chosen:
            module = import_module(f"causaldask.{home}")
            module.configure(command)
            command.set_defaults(action=module.run)
    return parser


def _show_job_script(arguments: argparse.Namespace) -> None:
    from causaldask.console.arguments import keywords
    from causaldask.execution.clusters.entry import job_script
    from causaldask.options.cluster import ClusterOptions

    print(job_script(ClusterOptions.of(keywords(arguments, ClusterOptions))))


def _with_negative_values(argv: list[str]) -> list[str]:
    """argparse would take the value in `--missing -999,-888` for a flag."""
    words: list[str] = []
    for word in argv:
        if words and re.fullmatch(r"--[a-z-]+", words[-1]) and re.match(r"-\.?\d", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _lacks_memory(error: Exception) -> bool:
    """Under a limit, loading a library or starting a thread may be what fails."""
    signs = "cannot allocate memory|failed to map segment|can't start new thread"
    return isinstance(error, MemoryError) or bool(re.search(signs, str(error), re.IGNORECASE))


def _explain(error: Exception) -> str | None:
    """None for an error that no user should meet, whose traceback is worth having."""
    if _lacks_memory(error):
        from causaldask.execution.memory import memory_limit

        detail = f" ({str(error).strip().splitlines()[-1]})" if str(error).strip() else ""
        return f"ran out of memory{detail}; {memory_limit().advice('use fewer variables or lags')}"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"'{error.filename}': {error.strerror.lower()}"
    return str(error) if isinstance(error, InputError | ClusterError | OSError) else None


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[0] if argv else None).parse_args(_with_negative_values(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    from causaldask.console.screen import notes_on_screen
    from causaldask.files import exit_on_termination

    try:
        with exit_on_termination(), notes_on_screen():
            (_show_job_script if getattr(arguments, "dry_run", False) else arguments.action)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does. Python flushes once more at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        print(f"causaldask: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("causaldask: interrupted", file=sys.stderr)
        return 130
    return 0
