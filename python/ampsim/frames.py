"""Frames in and out. pyarrow and pandas are imported only when they are needed."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any, Protocol

from .errors import BAD_DATA, from_code


class ArrowStream(Protocol):
    """Anything with Arrow's stream interface, such as a pandas or Polars frame or a pyarrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def require(name: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"This needs {name}, which ampsim's extra [{extra}] installs.", name=name) from error


def loadable(data: object) -> object:
    """A path, or the capsule of an Arrow stream."""
    if isinstance(data, str | os.PathLike):
        return os.fsdecode(data)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        data = _from_pandas(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"load() takes a path, a frame or an Arrow stream, not {type(data).__name__}.")
    return data.__arrow_c_stream__()


def _from_pandas(frame: Any) -> object:
    """The levels of its index that have names are columns too, and come first. The others only number the rows."""
    pyarrow = require("pyarrow", "pandas")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    for name in frame.index.names:
        if name is not None and name not in named and not _repeats_its_column(frame, name):
            message = f"The frame's index and one of its columns are both named {name}, and their values differ."
            raise from_code(BAD_DATA, message, "Rename the index, or drop it.")
    try:
        return pyarrow.Table.from_pandas(frame.reset_index(named) if named else frame, preserve_index=False)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise from_code(BAD_DATA, f"The frame cannot be read as a table: {' '.join(map(str, error.args))}") from error


def _repeats_its_column(frame: Any, name: object) -> bool:
    """As after ``set_index(name, drop=False)``."""
    level = frame.index.get_level_values(name).to_series().reset_index(drop=True)
    return bool(level.astype(object).equals(frame[name].reset_index(drop=True).astype(object)))


def to_pandas(table: Any) -> Any:
    pandas, pyarrow = require("pandas", "pandas"), require("pyarrow", "pandas")
    frame = table.to_pandas(date_as_object=False)
    # NumPy has no NULL for these, and as floats large integers would lose digits.
    nullable = {
        pyarrow.bool_(): pandas.BooleanDtype(),
        pyarrow.int8(): pandas.Int8Dtype(),
        pyarrow.int16(): pandas.Int16Dtype(),
        pyarrow.int32(): pandas.Int32Dtype(),
        pyarrow.int64(): pandas.Int64Dtype(),
    }
    for position, column in enumerate(table.columns):
        if column.null_count and column.type in nullable:
            frame.isetitem(position, column.to_pandas(types_mapper=nullable.get))
    return frame
