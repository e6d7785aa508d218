"""The systems that connections share. A file is open once in a process, until its last connection closes."""

import os
import threading
from dataclasses import dataclass

from . import _native
from .errors import BAD_SETTING, from_code


@dataclass(eq=False)
class SharedSystem:
    native: _native.System
    path: str | None
    read_only: bool
    seed: int
    connections: int = 1


_files: dict[str, SharedSystem] = {}
# The garbage collector may close a connection on a thread that already holds it.
_lock = threading.RLock()


def acquire(path: str | None, config: _native.Config, *, read_only: bool, seed: int | None) -> SharedSystem:
    """The system of the file, or a new one in memory. Each call needs a :func:`release`."""
    if path is None:
        return SharedSystem(_native.System(config, None, False), None, False, seed or 0)
    path = os.path.realpath(path)
    with _lock:
        system = _files.get(path)
        if system is None:
            system = _files[path] = SharedSystem(_native.System(config, path, read_only), path, read_only, seed or 0)
            return system
        if read_only != system.read_only or seed not in (None, system.seed):
            message = f"{path} is already open with read_only={system.read_only} and seed={system.seed}."
            raise from_code(BAD_SETTING, message, "Its connections in one process are sessions of one system.")
        return share(system)


def share(system: SharedSystem) -> SharedSystem:
    with _lock:
        system.connections += 1
    return system


def release(system: SharedSystem) -> None:
    with _lock:
        system.connections -= 1
        if system.connections == 0:
            if system.path is not None and _files.get(system.path) is system:
                del _files[system.path]
            system.native.close()


def _forget_after_fork() -> None:
    """The parent's systems stay the parent's, and a thread that is gone may have held the lock."""
    global _lock
    _lock = threading.RLock()
    _files.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
