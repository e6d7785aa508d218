"""The stand-in's command, and programs that know only the driver's name."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import ampsim

STANDIN = [sys.executable, "-m", "ampsim.standin"]
PRELUDE = "import os, sys, teradatasql\ncon = teradatasql.connect(host='nowhere.invalid')\ncur = con.cursor()\n"


@pytest.fixture
def run(tmp_path):
    def run(source, *arguments, flags=()):
        (tmp_path / "job.py").write_text(PRELUDE + textwrap.dedent(source))
        command = [*STANDIN, *flags, "job.py", *arguments]
        return subprocess.run(command, check=False, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


def test_the_driver_keeps_its_conventions(tmp_path):
    checks = Path(__file__).with_name("standin_driver_checks.py")
    command = [*STANDIN, "--amps", "4", sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", checks]
    ran = subprocess.run(command, check=False, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_arguments_output_and_status_are_the_programs(run):
    ran = run("print(__name__, sys.argv); sys.exit(7)", "--db", "a b", "--", "-h")
    assert (ran.returncode, ran.stdout) == (7, "__main__ ['job.py', '--db', 'a b', '--', '-h']\n")
    assert run("os.kill(os.getpid(), 9)").returncode == 128 + 9


def test_a_wrong_call_runs_nothing(run, tmp_path):
    assert subprocess.run([*STANDIN, "no-such-program"], check=False, capture_output=True).returncode == 127
    (tmp_path / "notes").write_text("not a system")
    for flags in (["--amps", "0"], ["--db", "notes"], ["--report", "missing/r.html"]):
        ran = run("print('ran')", flags=flags)
        assert (ran.returncode, ran.stdout) == (2, "") and "Traceback" not in ran.stderr


def test_it_is_strict_unless_lenient(run):
    source = "print(cur.execute('SELECT 1 LIMIT 1').fetchall())"
    assert "teradatasql.OperationalError" in run(source).stderr
    assert run(source, flags=["--lenient"]).stdout == "[[1]]\n"


def test_a_crash_keeps_what_was_committed_and_still_reports(run, tmp_path):
    source = """
        cur.execute("CREATE TABLE pear (id INTEGER)")
        cur.execute("INSERT INTO pear VALUES (1)")
        con.autocommit = False
        cur.execute("INSERT INTO pear VALUES (2)")
        os._exit(3)
    """
    ran = run(source, flags=["--db", "s.ampsim", "--amps", "3", "--report", "r.html"])
    assert ran.returncode == 3 and "3 requests on 3 AMPs" in ran.stderr
    assert "pear" in (tmp_path / "r.html").read_text()
    with ampsim.connect(tmp_path / "s.ampsim") as connection:
        assert connection.execute("SELECT id FROM pear").fetchall() == [(1,)]


def test_the_costliest_request_comes_first_and_passwords_are_masked(run, tmp_path):
    source = """
        cur.execute("CREATE USER picker AS PERM = 0, PASSWORD = hunter2")
        cur.execute("CREATE TABLE pear AS (SELECT * FROM generate_series(1, 900) AS g (id)) WITH DATA")
        for _ in range(2):
            cur.execute("SELECT COUNT(*) FROM pear a, pear b WHERE a.id < b.id")
        cur.execute("SELECT COUNT(*) FROM pear; MODIFY USER picker AS PASSWORD = hunter2")
    """
    ran = run(source, flags=["--lenient", "--report", "r.html"])
    runs, request = ran.stderr.splitlines()[3].split(maxsplit=4)[3:]
    assert (runs, request) == ("2", "SELECT COUNT(*) FROM pear a, pear b WHERE a.id < b.id")
    assert "PASSWORD = *" in ran.stderr
    assert "hunter2" not in ran.stderr + (tmp_path / "r.html").read_text()


def test_children_share_the_system_and_no_socket_is_opened(run):
    source = """
        import multiprocessing, subprocess
        def insert(number):
            sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(1))
            teradatasql.connect(host="elsewhere.invalid").cursor().execute("INSERT INTO pear VALUES (?)", [number])
        if __name__ == "__main__" and sys.argv[1:]:
            insert(3)
        elif __name__ == "__main__":
            cur.execute("CREATE TABLE pear (id INTEGER)")
            for number, method in enumerate(["fork", "spawn"], 1):
                child = multiprocessing.get_context(method).Process(target=insert, args=[number])
                child.start()
                child.join()
            subprocess.run([sys.executable, __file__, "child"], check=True)
            print(cur.execute("SELECT id FROM pear ORDER BY 1").fetchall())
    """
    assert run(source).stdout == "[[1], [2], [3]]\n"


def test_an_installed_driver_is_hidden_only_within_the_command(tmp_path):
    (tmp_path / "teradatasql.py").write_text("apilevel = 'the installed one'")
    (tmp_path / "bin").mkdir()
    tool = tmp_path / "bin" / "tool"
    tool.write_text(f"#!{sys.executable} -E\nimport teradatasql\nprint(teradatasql.apilevel)\n")
    tool.chmod(0o755)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
        "PATH": f"{tool.parent}{os.pathsep}{os.environ['PATH']}",
    }
    assert subprocess.check_output([*STANDIN, "tool"], env=environment, text=True) == "2.0\n"
    outside = [sys.executable, "-c", "import ampsim.standin.__main__, teradatasql; print(teradatasql.apilevel)"]
    assert subprocess.check_output(outside, env=environment, text=True) == "the installed one\n"


def test_a_signal_reaches_a_program_that_waits_for_a_lock(tmp_path):
    source = """
        import signal
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        cur.execute("CREATE TABLE pear (id INTEGER)")
        cur.execute("BT; INSERT INTO pear VALUES (1)")
        other = teradatasql.connect().cursor()
        try:
            print("waiting", flush=True)
            other.execute("SELECT * FROM pear")
        except KeyboardInterrupt:
            sys.exit(5)
    """
    (tmp_path / "job.py").write_text(PRELUDE + textwrap.dedent(source))
    with subprocess.Popen([*STANDIN, tmp_path / "job.py"], stdout=subprocess.PIPE) as command:
        assert command.stdout.readline() == b"waiting\n"
        command.send_signal(signal.SIGTERM)
        assert command.wait(timeout=30) == 5
