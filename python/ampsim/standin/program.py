"""Finds the user's program, and runs it as a child process that imports the stand-in driver."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

from .shadow.teradatasql.link import FOLDER_VARIABLE

#: It holds `teradatasql` and nothing else.
_SHADOW = Path(__file__).resolve().with_name("shadow")
#: As pipx writes it. With either flag, Python would pass over PYTHONPATH.
_ISOLATED_SHEBANG = re.compile(rb"#!\s*(\S*python[\d.]*)\s+-[a-zA-Z]*[EI]")


def command(program: str) -> list[str] | None:
    """What runs a Python file, or a program of this environment or of PATH."""
    if os.path.isfile(program) and (program.endswith(".py") or not os.access(program, os.X_OK)):
        return [sys.executable, "--", program]
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path(), os.curdir]
    found = shutil.which(program, path=os.pathsep.join(folders))
    if found is None:
        return None
    with open(found, "rb") as file:
        isolated = _ISOLATED_SHEBANG.match(file.readline(4096))
    return [os.fsdecode(isolated[1]), found] if isolated else [found]


def run(arguments: list[str], folder: str) -> int:
    """The exit status, which as in a shell is 128 more than the number of a fatal signal."""
    python_path = filter(None, [str(_SHADOW), os.environ.get("PYTHONPATH")])
    additions = {FOLDER_VARIABLE: folder, "PYTHONPATH": os.pathsep.join(python_path)}
    # Python opens its own files so that no child gets them. Those that we were given go on.
    child = subprocess.Popen(arguments, env=os.environ | additions, close_fds=False)

    def pass_on(number: int, _frame: object) -> None:
        # The terminal has sent its Ctrl-C to the child too.
        if number != signal.SIGINT or not _is_in_foreground():
            child.send_signal(number)

    passed_on = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, pass_on) for number in passed_on}
    try:
        status = child.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _is_in_foreground() -> bool:
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
