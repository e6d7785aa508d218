"""A connection's link to the command that holds the system: two named pipes, and no socket.

The command makes a folder that only its user can enter, with the pipe `control` in it. A program
makes `NAME.calls` and `NAME.replies` beside that, and writes `open NAME` to `control`. It then
sends one pickled call at a time, and reads its reply. `cancel NAME N` stops its Nth call.
The two ends know this module by different names, so only standard types are pickled.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import threading
import uuid
from typing import Any

from .errors import OperationalError

DRIVER_VERSION = "20.0.0.0"
FOLDER_VARIABLE = "AMPSIM_STANDIN"
CONTROL = "control"
#: The two ends may be different releases of Python.
PICKLE_PROTOCOL = 4

# Read once, since tests often replace the whole environment.
_FOLDER = os.environ.get(FOLDER_VARIABLE, "")
_CANCEL_SECONDS = 0.05
_NO_SYSTEM = "The python -m ampsim.standin that started this program has ended."


def driver_message(text: str) -> str:
    """The wording of a failure that is not the database's."""
    return f"[Version {DRIVER_VERSION}] [Session 0] [Teradata SQL Driver] {text}"


def pipes(folder: str, name: str) -> tuple[str, str]:
    return os.path.join(folder, f"{name}.calls"), os.path.join(folder, f"{name}.replies")


class Link:
    def __init__(self) -> None:
        self._is_open = False
        self._name = uuid.uuid4().hex
        self._process = os.getpid()
        self._turn = threading.RLock()
        self._calls_made = 0
        calls, replies = pipes(_FOLDER, self._name)
        try:
            if not _FOLDER:
                raise FileNotFoundError
            os.mkfifo(calls)
            os.mkfifo(replies)
            self._control(f"open {self._name}")
            # Each waits until the command has opened the other end.
            self._calls = open(calls, "wb")  # noqa: SIM115
            self._replies = open(replies, "rb")  # noqa: SIM115
        except OSError as error:
            raise OperationalError(driver_message(_NO_SYSTEM)) from error
        self._is_open = True

    def call(self, method: str, *arguments: object) -> Any:
        """Calls a method of this link's `ampsim.standin.session.Session`."""
        if self._process != os.getpid():
            message = "A connection cannot be used in a forked process. Connect there."
            raise OperationalError(driver_message(message))
        message_bytes = pickle.dumps((method, arguments), PICKLE_PROTOCOL)
        with self._turn:
            if not self._is_open:
                raise OperationalError(driver_message("The connection is closed."))
            self._calls_made += 1
            failure, value = self._exchange(message_bytes)
        if failure is not None:
            raise OperationalError(failure)
        return value

    def _exchange(self, message: bytes) -> Any:
        try:
            self._calls.write(message)
            self._calls.flush()
            interruption = self._wait()
            reply = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._drop()
            raise OperationalError(driver_message(_NO_SYSTEM)) from error
        except BaseException:
            # Half a message has gone or come, so nothing more could be understood.
            self.cancel()
            self._drop()
            raise
        if interruption is not None:
            raise interruption
        return reply

    def _wait(self) -> BaseException | None:
        """Waits for the reply. Ctrl-C, or another signal's exception, cancels the call."""
        poll = select.poll()
        poll.register(self._replies, select.POLLIN)
        try:
            poll.poll()
        except BaseException as interruption:  # noqa: BLE001 - it is raised once the reply is read
            # A request that has not yet begun cannot be cancelled, so this is repeated.
            while not poll.poll(_CANCEL_SECONDS * 1000):
                self.cancel()
            return interruption
        return None

    def cancel(self) -> None:
        if self._is_open and self._process == os.getpid():
            with contextlib.suppress(OSError):
                self._control(f"cancel {self._name} {self._calls_made}")

    def close(self) -> None:
        """Returns once the session has ended, and so has released its locks."""
        if not self._is_open or self._process != os.getpid():
            return
        while not self._turn.acquire(timeout=_CANCEL_SECONDS):
            self.cancel()
        try:
            with contextlib.suppress(OperationalError):
                self.call("close")
            self._drop()
        finally:
            self._turn.release()

    def __del__(self) -> None:
        self.close()

    def _drop(self) -> None:
        self._is_open = False
        for pipe in (self._calls, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()

    def _control(self, line: str) -> None:
        # With no reader, this fails rather than waits.
        control = os.open(os.path.join(_FOLDER, CONTROL), os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.set_blocking(control, True)
            os.write(control, f"{line}\n".encode())
        finally:
            os.close(control)
