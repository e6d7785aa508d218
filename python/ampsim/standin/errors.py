"""Failures that are the driver's, and not the database's."""

from __future__ import annotations


class DriverError(Exception):
    """It reaches the program as an OperationalError."""

    @classmethod
    def unsupported(cls, feature: str) -> DriverError:
        return cls(f"ampsim's stand-in does not support {feature}.")
