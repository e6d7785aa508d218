import subprocess
import sys
import textwrap

import pytest

import ampsim


@pytest.fixture
def connection():
    with ampsim.connect(amps=4) as connection:
        yield connection


@pytest.fixture
def stock(connection):
    """A connection whose table `stock` has ids 1 to 20, with ten times the id as qty."""
    connection.execute("CREATE TABLE stock (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id)")
    connection.execute("INSERT INTO stock SELECT n, 10 * n FROM generate_series(1, 20) AS s (n)")
    connection.commit()
    return connection


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a process of its own, and gives what it prints."""

    def run(program):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
