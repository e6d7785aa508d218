"""The ``ampsim`` command, which is also ``python -m ampsim``."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only set a flag that nothing reads. The command installs its own.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command_line(["ampsim", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
