"""A SQLAlchemy dialect that writes Teradata's SQL, and runs it on ampsim::

    engine = sqlalchemy.create_engine("ampsim:///shop.ampsim?amps=32")  # or "ampsim://", in memory

SQLAlchemy finds it by the URL. Import this package only for Teradata's own types.
"""

from .dialect import AmpsimDialect
from .types import BYTEINT, CHAR, CLOB, INTERVAL, NUMBER, PERIOD, TIME, TIMESTAMP, VARCHAR

dialect = AmpsimDialect

__all__ = [
    "BYTEINT",
    "CHAR",
    "CLOB",
    "INTERVAL",
    "NUMBER",
    "PERIOD",
    "TIME",
    "TIMESTAMP",
    "VARCHAR",
    "AmpsimDialect",
    "dialect",
]
