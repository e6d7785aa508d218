"""The command's end of the links that `shadow.teradatasql.link` describes."""

import contextlib
import os
import pickle
import shutil
import tempfile
import threading
from typing import BinaryIO, Self

import ampsim

from .session import Session
from .shadow.teradatasql import link
from .summary import Summary


class Host:
    """While it is entered, it gives each connection a session of the system, and a thread."""

    def __init__(self, system: ampsim.Connection, summary: Summary) -> None:
        self._system, self._summary = system, summary
        self._sessions: dict[str, Session] = {}
        self._is_open = True
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self.folder = tempfile.mkdtemp(prefix="ampsim-")
        path = os.path.join(self.folder, link.CONTROL)
        os.mkfifo(path)
        # As one of its writers, we never read an end of file.
        self._control = os.open(path, os.O_RDWR)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Logs off the sessions that the program left open, which rolls back their work."""
        with self._lock:
            self._is_open = False
            sessions = list(self._sessions.values())
        # Otherwise one that waits could go on, and commit, when another's locks are released.
        for session in sessions:
            session.abandon()
        for session in sessions:
            session.close()
        os.write(self._control, b"stop\n")
        self._listener.join()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _listen(self) -> None:
        with open(self._control, encoding="ascii") as control:
            for line in control:
                match line.split():
                    case ["open", name]:
                        threading.Thread(target=self._serve, args=(name,), daemon=True).start()
                    case ["cancel", name, call] if session := self._sessions.get(name):
                        session.cancel(int(call))
                    case ["stop"]:
                        return

    def _serve(self, name: str) -> None:
        calls_path, replies_path = link.pipes(self.folder, name)
        # The program may end at any point, without a word.
        gone = contextlib.suppress(OSError, EOFError, pickle.UnpicklingError)
        with gone, open(calls_path, "rb") as calls, open(replies_path, "wb") as replies:
            os.unlink(calls_path)
            os.unlink(replies_path)
            with self._lock:
                if not self._is_open:
                    return
                session = self._sessions[name] = Session(self._system, self._summary)
            try:
                _answer(session, calls, replies)
            finally:
                session.close()
                with self._lock:
                    del self._sessions[name]


def _answer(session: Session, calls: BinaryIO, replies: BinaryIO) -> None:
    while not session.is_closed:
        method, arguments = pickle.load(calls)
        pickle.dump(session.answer(method, arguments), replies, link.PICKLE_PROTOCOL)
        replies.flush()
