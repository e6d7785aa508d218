"""PEP 249's exceptions. As with the real driver, whatever the database refuses is an
OperationalError, and programs tell the failures apart by the `[Error 3807]` in its text."""

import builtins


class Warning(builtins.Warning):
    pass


class Error(Exception):
    pass


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class NotSupportedError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    pass


# A traceback names them as programs do.
for _exception in (Warning, Error, InterfaceError, DatabaseError, *DatabaseError.__subclasses__()):
    _exception.__module__ = __name__.rpartition(".")[0]
