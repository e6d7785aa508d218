"""Transactions, files, sessions, copies, threads and signals."""

import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

import ampsim

MODES = [{}, {"strict": True}, {"settings": {"transaction_mode": "ansi"}}]
ENDLESS = "SELECT SUM(a.n MOD b.n) FROM generate_series(1, 1000000) AS a (n), generate_series(1, 1000000) AS b (n)"


def count(connection, table="stock"):
    return connection.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


@pytest.mark.parametrize("options", MODES)
def test_by_default_each_request_is_saved(tmp_path, options):
    connection = ampsim.connect(tmp_path / "a.ampsim", **options)
    connection.execute("CREATE TABLE stock (id INTEGER)")
    connection.execute("INSERT INTO stock VALUES (1)")
    assert connection.autocommit and not connection.in_transaction
    connection.close()
    with ampsim.connect(tmp_path / "a.ampsim") as connection:
        assert count(connection) == 1


@pytest.mark.parametrize("options", MODES)
def test_without_autocommit_only_what_is_committed_stays(tmp_path, options):
    path = tmp_path / "a.ampsim"
    with ampsim.connect(path, autocommit=False, **options) as connection:
        connection.execute("CREATE TABLE stock (id INTEGER)")
        connection.commit()
        connection.execute("INSERT INTO stock VALUES (1)")
        assert connection.in_transaction
        connection.rollback()
        assert not connection.in_transaction
        connection.execute("INSERT INTO stock VALUES (2)")
    with pytest.raises(KeyError), ampsim.connect(path, autocommit=False, **options) as connection:
        connection.execute("INSERT INTO stock VALUES (3)")
        raise KeyError
    connection = ampsim.connect(path, autocommit=False, **options)
    connection.execute("INSERT INTO stock VALUES (4)")
    with pytest.warns(ampsim.Warning, match="not committed"):
        connection.close()
    with ampsim.connect(path) as connection:
        assert connection.execute("SELECT id FROM stock").fetchall() == [(2,)]


def test_a_commit_does_not_hide_that_a_failure_undid_the_transaction(stock):
    stock.autocommit = False
    stock.execute("DELETE FROM stock WHERE id > 1")
    with pytest.raises(ampsim.IntegrityError, match="whole transaction was rolled back"):
        stock.execute("INSERT INTO stock VALUES (1, 0)")
    with pytest.raises(ampsim.OperationalError, match="Nothing was committed"):
        stock.commit()
    assert count(stock) == 20


def test_only_an_abort_that_the_program_sent_is_no_loss(stock):
    stock.execute("CREATE MACRO refuse AS (ABORT 'no';)")
    stock.autocommit = False
    for sql, ending in [("ABORT", nullcontext()), ("EXEC refuse", pytest.raises(ampsim.OperationalError))]:
        stock.execute("DELETE FROM stock")
        with pytest.raises(ampsim.OperationalError):
            stock.execute(sql)
        with ending:
            stock.commit()


def test_in_ansi_mode_a_failure_undoes_only_its_request(stock):
    with stock.session(settings={"transaction_mode": "ansi"}, autocommit=False) as ansi:
        ansi.execute("DELETE FROM stock WHERE id > 1")
        with pytest.raises(ampsim.IntegrityError):
            ansi.execute("INSERT INTO stock VALUES (1, 0)")
    assert count(stock) == 1


def test_a_rollback_that_comes_too_late_says_so(stock):
    stock.execute("DELETE FROM stock")
    with pytest.warns(ampsim.Warning, match="autocommit=False"):
        stock.rollback()


def test_switching_autocommit_on_commits(stock):
    stock.autocommit = False
    stock.execute("DELETE FROM stock WHERE id = 1")
    stock.autocommit = True
    stock.rollback()
    assert count(stock) == 19


def test_commit_and_rollback_end_the_programs_own_bt(stock):
    for end, rows in [(stock.rollback, 20), (stock.commit, 0)]:
        stock.execute("BT; BT; DELETE FROM stock")
        end()
        assert (stock.in_transaction, count(stock)) == (False, rows)


def test_connections_to_one_file_are_sessions_of_one_system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ampsim.connect("a.ampsim", amps=3) as first, ampsim.connect(tmp_path / "a.ampsim", strict=True) as second:
        first.execute("CREATE TABLE stock (id INTEGER)")
        first.execute("CREATE VOLATILE TABLE mine (id INTEGER)")
        assert (second.amps, count(second)) == (3, 0)
        for sql in ["SELECT * FROM mine", "SELECT id FROM stock LIMIT 1"]:
            first.execute(sql)
            with pytest.raises(ampsim.Error):
                second.execute(sql)
        for options in [{"amps": 4}, {"seed": 1}, {"read_only": True}]:
            with pytest.raises(ampsim.ProgrammingError):
                ampsim.connect("a.ampsim", **options)


def test_another_process_has_the_file_once_the_last_connection_is_gone(tmp_path):
    def status():
        command = [sys.executable, "-m", "ampsim", "--db", tmp_path / "a.ampsim"]
        return subprocess.run(command, input=b"SELECT * FROM stock;", capture_output=True, check=False).returncode

    first = ampsim.connect(tmp_path / "a.ampsim")
    first.execute("CREATE TABLE stock (id INTEGER)")
    second = first.session()
    first.close()
    assert status() != 0
    del second
    gc.collect()
    assert status() == 0


def test_a_read_only_connection_changes_nothing(tmp_path):
    with ampsim.connect(tmp_path / "a.ampsim") as connection:
        connection.execute("CREATE TABLE stock (id INTEGER)")
    for options in MODES:
        with ampsim.connect(tmp_path / "a.ampsim", read_only=True, **options) as connection:
            with pytest.raises(ampsim.OperationalError, match="read-only"):
                connection.execute("INSERT INTO stock VALUES (1)")
            assert count(connection) == 0


@pytest.mark.parametrize(
    "options",
    [{"amps": 0}, {"amps": -1}, {"amps": "8"}, {"profile": "none"}, {"settings": {"none": 1}}, {"read_only": True}],
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(ampsim.Error):
        ampsim.connect(**options)


def test_the_options_reach_the_system():
    def draw(seed):
        with ampsim.connect(seed=seed, settings={"enable_bnl": False, "block_bytes": 4096}) as connection:
            assert connection.execute("SHOW enable_bnl").fetchone() == ("off",)
            return connection.execute("SELECT RANDOM(1, 1000000000)").fetchone()

    assert draw(1) == draw(1) != draw(2)


def test_a_copy_goes_its_own_way(stock):
    with stock.copy() as copy, copy.session() as other:
        copy.execute("DELETE FROM stock WHERE id > 5")
        stock.execute("DELETE FROM stock WHERE id > 10")
        assert (count(stock), count(copy), count(other)) == (10, 5, 5)


def test_a_copy_never_holds_uncommitted_changes(stock):
    with stock.session(autocommit=False) as writer:
        writer.execute("DELETE FROM stock WHERE id = 1")
        for connection in [stock, writer]:
            with pytest.raises(ampsim.OperationalError, match="cannot be copied"):
                connection.copy()


def test_a_lock_that_no_thread_could_release_fails_at_once(run_python):
    program = """
        import ampsim
        reader = ampsim.connect()
        reader.execute("CREATE TABLE stock (id INTEGER)")
        writer = reader.session(autocommit=False)
        writer.execute("INSERT INTO stock VALUES (1)")
        try:
            reader.execute("SELECT * FROM stock")
        except ampsim.OperationalError as error:
            print(error.code)
    """
    assert run_python(program) == "7423\n"


def test_a_reader_waits_for_another_threads_commit(stock):
    with stock.session(autocommit=False) as writer:
        writer.execute("DELETE FROM stock WHERE id > 5")
        timer = threading.Timer(0.1, writer.commit)
        timer.start()
        assert count(stock) == 5
        timer.join()


@pytest.mark.parametrize("is_shared", [True, False])
def test_threads_lose_no_update(stock, is_shared):
    def add(_):
        connection = stock if is_shared else stock.session()
        for _ in range(25):
            connection.execute("UPDATE stock SET qty = qty + 1 WHERE id = 1")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    assert stock.execute("SELECT qty FROM stock WHERE id = 1").fetchone() == (110,)


def test_python_runs_beside_a_request_and_can_cancel_it(stock):
    with ThreadPoolExecutor(1) as pool:
        request = pool.submit(stock.execute, ENDLESS)
        while not request.done():
            stock.cancel()
    assert (request.exception().code, count(stock)) == (9903, 20)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("call", ["execute", "executescript", "advise"])
def test_ctrl_c_cancels_the_request(run_python, call):
    program = f"""
        import os, signal, threading, ampsim
        signal.signal(signal.SIGINT, signal.default_int_handler)
        connection = ampsim.connect()
        connection.execute("CREATE TABLE stock (id BIGINT)")
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            connection.{call}("INSERT INTO stock VALUES (1); INSERT INTO stock {ENDLESS};")
        except KeyboardInterrupt:
            print(connection.execute("SELECT COUNT(*) FROM stock WHERE id <> 1").fetchall())
    """
    assert run_python(program) == "[(0,)]\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_child_leaves_its_parents_connection_alone(run_python):
    program = """
        import os, sys, ampsim
        connection = ampsim.connect("a.ampsim", autocommit=False)
        connection.execute("CREATE TABLE stock (id INTEGER)")
        connection.commit()
        connection.execute("INSERT INTO stock SELECT * FROM generate_series(1, 10000) AS s (n)")
        if os.fork() == 0:
            for call in [lambda: connection.execute("SELECT 1"), lambda: ampsim.connect("a.ampsim")]:
                try:
                    call()
                except ampsim.Error as error:
                    print(type(error).__name__)
            print(ampsim.connect().execute("SELECT 2").fetchone())
            sys.exit()
        os.wait()
        connection.commit()
        connection.close()
        print(ampsim.connect("a.ampsim").execute("SELECT COUNT(*) FROM stock").fetchone())
    """
    assert run_python(program) == "InterfaceError\nOperationalError\n(2,)\n(10000,)\n"


def test_the_process_ends_though_a_daemon_thread_runs_a_request(run_python):
    program = f"""
        import threading, time, ampsim
        first = ampsim.connect()
        busy, last = first.session(), first.session()
        threading.Thread(target=busy.execute, args=["{ENDLESS}"], daemon=True).start()
        time.sleep(0.2)
        print("done")
    """
    assert run_python(program) == "done\n"


def test_the_package_is_the_command_too():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "ampsim", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    assert run("--version").stdout == f"ampsim {ampsim.__version__}\n"
    assert run("--format", "csv", input="SELECT 6 * 7 AS n;").stdout == "n\n42\n"
    assert (run(input="SELECT * FROM nowhere;").returncode, run("--no-such-flag").returncode) == (8, 2)
