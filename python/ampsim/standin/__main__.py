"""The command line of the stand-in."""

import argparse
import os
import sys
from pathlib import Path

import ampsim

from . import program
from .host import Host
from .summary import Summary

# The exit statuses of the `ampsim` command and of a shell.
_WRONG_CALL = 2
_CANNOT_RUN = 126
_NOT_FOUND = 127


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m ampsim.standin",
        usage="%(prog)s [--db FILE] [--amps N] [--lenient] [--report FILE.html] PROGRAM [ARG...]",
        description="Run a program with `import teradatasql` answered by ampsim, and list its costliest requests.",
        allow_abbrev=False,
    )
    parser.add_argument("--db", metavar="FILE", help="keep the system in this file, and not in memory")
    parser.add_argument("--amps", metavar="N", type=int, help="the number of AMPs of a new system")
    parser.add_argument("--lenient", action="store_true", help="also take the SQL that Teradata would refuse")
    parser.add_argument("--report", metavar="FILE.html", type=Path, help="write an HTML report of the requests")
    parser.add_argument(
        "command",
        metavar="PROGRAM",
        nargs=argparse.REMAINDER,
        help="a Python file or an installed program, such as dbt, and then its arguments",
    )
    return parser


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    words = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not words:
        parser.error("name the PROGRAM to run")
    if options.report and not options.report.parent.is_dir():
        parser.error(f"there is no folder {options.report.parent} for the report")
    if not hasattr(os, "mkfifo"):
        return _fail("It needs named pipes. On Windows, run it under WSL.", _WRONG_CALL)
    command = program.command(words[0])
    if command is None:
        return _fail(f"{words[0]} is neither a file nor an installed program.", _NOT_FOUND)
    try:
        system = ampsim.connect(options.db, amps=options.amps, profile="teradata", strict=not options.lenient)
    except ampsim.Error as error:
        return _fail(str(error), _WRONG_CALL)

    with system:
        summary = Summary()
        try:
            with Host(system, summary) as host:
                status = program.run(command + words[1:], host.folder)
        except OSError as error:
            return _fail(f"Cannot run {words[0]}: {error}", _CANNOT_RUN)
        print(summary.text(system.amps), file=sys.stderr)
        if options.report:
            try:
                system.report(options.report, title=f"The requests of {Path(words[0]).name}")
            except ampsim.Error as error:
                return _fail(str(error), status or _WRONG_CALL)
    return status


def _fail(message: str, status: int) -> int:
    print(f"ampsim.standin: {message}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
