"""The exceptions of PEP 249, and which error code raises which."""


class Warning(UserWarning):
    """Something that the program should know, though its request went on."""

    code: int | None = None


class Error(Exception):
    """The base of every failure."""

    code: int | None = None
    """Teradata's number, or one of ampsim's own from 9900 up. None if the database had no part in it."""
    hint: str | None = None
    """What might put it right, such as the name that was probably meant."""
    sqlstate: str | None = None
    span: tuple[int, int] | None = None
    """The characters of the request's text that are at fault, as the bounds of a slice."""

    @property
    def message(self) -> str:
        """What went wrong, without the code or the hint."""
        return super().__str__()

    def __str__(self) -> str:
        code = None if self.code is None else f"[Error {self.code}]"
        return " ".join(part for part in (code, self.message, self.hint) if part)


class InterfaceError(Error):
    """A connection or a cursor was used after it was closed, or in a forked process."""


class DatabaseError(Error):
    """The base of the failures of requests."""


class DataError(DatabaseError):
    """A value is malformed or out of range."""


class OperationalError(DatabaseError):
    """A sound request could not be carried out: it met a lock, a limit, a bad file or an abort."""


class IntegrityError(DatabaseError):
    """A row breaks a rule of its table."""


class InternalError(DatabaseError):
    """A bug in ampsim failed the request."""


class ProgrammingError(DatabaseError):
    """The request is wrongly written, or names something that does not exist."""


class NotSupportedError(DatabaseError):
    """The request uses a feature that ampsim does not have."""


NUMERIC_OVERFLOW = 2616
USER_ABORT = 3514
BAD_SETTING = 9905
BAD_DATA = 9907
TYPE_MISMATCH = 9909

_CODES: dict[type[DatabaseError], str] = {
    DataError: "2603 2605 2607 2616 2618 2620 2621 2622 2663 2665 2666 3535 3669 3754 3996 6706 6758 6760 7452 7453 "
    "7454 7545 7548 7627 9105 9134 9907",
    IntegrityError: "2700 2801 2802 2803 3604 3811 5317 5728 7547",
    InternalError: "9904",
    NotSupportedError: "9900",
    OperationalError: "2631 2636 2644 2646 2652 3514 7423 9901 9902 9903 9906 9908 9950",
}
_CLASSES = {int(code): kind for kind, codes in _CODES.items() for code in codes.split()}


def from_code(code: int, message: str, hint: str | None = None, sqlstate: str | None = None) -> DatabaseError:
    """The exception that stands for an error code."""
    error = _CLASSES.get(code, ProgrammingError)(message)
    error.code, error.hint, error.sqlstate = code, hint, sqlstate or f"T{code}"
    return error
