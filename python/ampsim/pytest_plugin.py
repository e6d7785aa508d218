"""The pytest plugin: each test gets a system of its own, which is a copy of a prepared one.

A system is prepared once for each configuration in a test run. A copy shares its blocks until it
changes them, so it costs the same at any size.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .connection import Connection, connect

if TYPE_CHECKING:
    import sqlalchemy

# A script's path, or a function that is given a connection.
Setup = Path | Callable[[Connection], object]

_MARKER_KEYWORDS = ("amps", "seed", "profile", "strict", "settings", "database", "setup")


@dataclass(frozen=True)
class _Configuration:
    """All that decides what a test's system is."""

    amps: int | None = None
    seed: int | None = None
    profile: str | None = None
    strict: bool = False
    settings: tuple[tuple[str, object], ...] = ()
    database: Path | None = None
    setups: tuple[Setup, ...] = ()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("ampsim_amps", "the number of AMPs of each test's system")
    parser.addini("ampsim_seed", "the seed of its random values")
    parser.addini("ampsim_profile", "its bundle of settings, such as teradata")
    parser.addini("ampsim_strict", "whether it refuses what Teradata refuses", type="bool", default=False)
    parser.addini("ampsim_settings", "its settings, one NAME=VALUE a line", type="linelist")
    parser.addini("ampsim_database", "a saved system that it starts as a copy of")
    parser.addini("ampsim_setup", "the SQL scripts that prepare it", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"ampsim({', '.join(_MARKER_KEYWORDS)}): configures the test's system.")


@pytest.fixture(scope="session")
def ampsim_setup() -> object:
    """Override this to give a function, a script's path, or a list of them, that prepares the system."""
    return None


@pytest.fixture
def ampsim_connection(
    _ampsim_systems: "_PreparedSystems", _ampsim_configuration: _Configuration
) -> Iterator[Connection]:
    """A connection to a system that no other test sees."""
    connection = _ampsim_systems.get(_ampsim_configuration).copy()
    yield connection
    if not connection.closed and connection.in_transaction:
        connection.rollback()
    connection.close()


@pytest.fixture
def ampsim_engine(
    ampsim_connection: Connection, _ampsim_configuration: _Configuration
) -> Iterator["sqlalchemy.Engine"]:
    """A SQLAlchemy engine on the system of ampsim_connection."""
    import sqlalchemy

    arguments = {"system": ampsim_connection, "settings": dict(_ampsim_configuration.settings)}
    engine = sqlalchemy.create_engine("ampsim://", connect_args=arguments)
    yield engine
    engine.dispose()


@pytest.fixture
def _ampsim_configuration(request: pytest.FixtureRequest, ampsim_setup: object) -> _Configuration:
    """The ini file's, then the fixture's setup, then the markers' from the outermost inwards."""
    root = request.config.inipath.parent if request.config.inipath else request.config.rootpath
    configuration = _with_setup(_from_ini(request.config, root), ampsim_setup, root)
    for node in request.node.listchain():
        for marker in node.own_markers:
            if marker.name == "ampsim":
                configuration = _with_marker(configuration, marker, request.path.parent)
    return configuration


@pytest.fixture(scope="session")
def _ampsim_systems() -> Iterator["_PreparedSystems"]:
    systems = _PreparedSystems()
    yield systems
    systems.close()


def _from_ini(config: pytest.Config, root: Path) -> _Configuration:
    def number(name: str) -> int | None:
        text = str(config.getini(name))
        if text and not text.isdecimal():
            pytest.fail(f"{name} must be a whole number, not {text!r}.", pytrace=False)
        return int(text) if text else None

    settings = [line.partition("=") for line in config.getini("ampsim_settings")]
    database = config.getini("ampsim_database")
    return _Configuration(
        amps=number("ampsim_amps"),
        seed=number("ampsim_seed"),
        profile=config.getini("ampsim_profile") or None,
        strict=config.getini("ampsim_strict"),
        settings=tuple((name.strip(), value.strip()) for name, _, value in settings),
        database=root / database if database else None,
        setups=tuple(config.getini("ampsim_setup")),
    )


def _with_marker(outer: _Configuration, marker: pytest.Mark, folder: Path) -> _Configuration:
    given: dict[str, Any] = dict(marker.kwargs)
    if marker.args or given.keys() - set(_MARKER_KEYWORDS):
        pytest.fail(f"The marker ampsim takes only the keywords {', '.join(_MARKER_KEYWORDS)}.", pytrace=False)
    given["settings"] = tuple({**dict(outer.settings), **given.get("settings", {})}.items())
    if given.get("database") is not None:
        given["database"] = folder / given["database"]
    setup = given.pop("setup", None)
    return _with_setup(replace(outer, **given), setup, folder)


def _with_setup(outer: _Configuration, setup: object, folder: Path) -> _Configuration:
    given = [] if setup is None else setup if isinstance(setup, list | tuple) else [setup]
    setups: list[Any] = [folder / each if isinstance(each, str | os.PathLike) else each for each in given]
    if not all(isinstance(each, Path) or callable(each) for each in setups):
        pytest.fail(f"An ampsim setup is a function or the path of a script, not {setup!r}.", pytrace=False)
    return replace(outer, setups=(*outer.setups, *setups))


class _PreparedSystems:
    def __init__(self) -> None:
        self._systems: dict[_Configuration, Connection] = {}

    def get(self, configuration: _Configuration) -> Connection:
        if configuration not in self._systems:
            self._systems[configuration] = self._prepare(configuration)
        return self._systems[configuration]

    def close(self) -> None:
        for connection in self._systems.values():
            connection.close()

    def _prepare(self, configuration: _Configuration) -> Connection:
        if not configuration.setups:
            return _start(configuration)
        # Configurations that differ only in their last setups share the work of the others.
        *earlier, last = configuration.setups
        connection = self.get(replace(configuration, setups=tuple(earlier))).copy()
        if isinstance(last, Path):
            connection.executescript(last)
        else:
            last(connection)
        connection.commit()
        return connection


def _start(configuration: _Configuration) -> Connection:
    with connect(
        configuration.database,
        read_only=configuration.database is not None,
        amps=None if configuration.database else configuration.amps,
        seed=configuration.seed,
        profile=configuration.profile,
        strict=configuration.strict,
        settings=dict(configuration.settings),
    ) as connection:
        # The copy lets the file go, so that other processes may open it.
        copy = connection.copy()
    if configuration.amps not in (None, copy.amps):
        copy.executescript(f".RECONFIG {configuration.amps:d}")
    return copy
