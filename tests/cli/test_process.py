"""The command as a process: Ctrl-C wherever it lands, and the threads that it computes on."""

import io
import os
import signal
import subprocess
import sys
from urllib.request import urlopen

import pytest

from crowdgauge.cli.main import main

PRELUDE = """
import ctypes, signal, sys, time
from crowdgauge.__main__ import run
signal.signal(signal.SIGINT, signal.default_int_handler)

def press():
    signal.raise_signal(signal.SIGINT)

def instead(main):
    import crowdgauge.cli.main
    crowdgauge.cli.main.main = main
"""

MOMENTS = {
    "in a command": "instead(press)",
    "in the first imports": "sys.addaudithook(lambda event, of: event == 'import' and of[0] == 'cyclopts' and press())",
    "in a callback that drops it": """
def compile_and_go_on():
    ctypes.CFUNCTYPE(None)(press)()
    for _ in range(1000):
        time.sleep(0.01)
instead(compile_and_go_on)""",
    "again during the exit": "import atexit; atexit.register(press); instead(press)",
    "in an import that disguises it": """
def load():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError from None
instead(load)""",
}


def process(script, **options):
    command = [sys.executable, "-c", f"{PRELUDE}\n{script}\nsys.exit(run())"]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_ends_in_one_line(moment):
    ended = process(MOMENTS[moment])
    assert (ended.returncode, ended.stderr) == (130, "crowdgauge: Interrupted.\n")


def test_a_bug_is_not_taken_for_ctrl_c():
    assert "ZeroDivisionError" in process("instead(lambda: 1 / 0)").stderr


def test_a_closed_standard_error_does_not_stop_the_answer():
    ended = process("sys.stderr = None; sys.argv[1:] = ['analyze', '--example']")
    assert (ended.returncode, ended.stdout[:8]) == (0, "With 291")


def test_sums_run_on_one_thread_so_that_cores_change_no_digit():
    script = "instead(lambda: __import__('numpy') and print(threadpool_info()[0]['num_threads']))"
    unset = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    assert process(f"from threadpoolctl import threadpool_info\n{script}", env=unset).stdout == "1\n"


def test_only_the_first_run_compiles_and_the_second_gives_the_same_bytes(tmp_path):
    command = [sys.executable, "-m", "crowdgauge", "analyze", "--example", "--scale", "binary", "--json"]
    options = {"env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True, "check": True}
    first, second = (subprocess.run(command, **options) for _ in range(2))
    assert (first.stderr.count(b"Compiling"), second.stderr) == (1, b"")
    assert first.stdout == second.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_while_workers_start():
    script = """
import os
from crowdgauge.runner.pools import local_pool

def simulate():
    with local_pool(2) as pool:
        started = pool.submit(int, 7)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        while not started.done():
            os.killpg(0, signal.SIGINT)
            time.sleep(0.01)
        print(started.result())
instead(simulate)"""
    ended = process(script, start_new_session=True)
    assert (ended.stdout, ended.stderr) == ("7\n", "")


def test_the_limit_on_threads_reaches_accelerate():
    script = "import os; instead(lambda: print(os.environ['VECLIB_MAXIMUM_THREADS']))"
    assert process(script).stdout == "1\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGHUP", 129), ("SIGKILL", -9)])
def test_no_worker_outlives_the_command(name, status):
    script = f"""
import os
from crowdgauge.runner.pools import local_pool

def simulate():
    with local_pool(2) as pool:
        pool.submit(int).result()
        os.kill(os.getpid(), signal.{name})
        time.sleep(60)
instead(simulate)"""
    # Workers share the output pipes, so this returns only once they have ended. Idle ones last for 30 s.
    assert process(script, timeout=25).returncode == status


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_no_worker_outlives_the_server(name):
    command = [sys.executable, "-m", "crowdgauge", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert urlopen(server.stdout.readline().split()[-1], timeout=60).status == 200
            server.send_signal(getattr(signal, name))
            server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "ascii"])
def test_help_answers_and_errors_print_in_any_encoding(encoding, monkeypatch):
    commands = ("", "plan", "assign", "analyze", "compare", "next", "simulate", "reproduce", "serve")
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, io.TextIOWrapper(io.BytesIO(), encoding))
    assert [main([*command.split(), "--help"]) for command in commands] == [0] * len(commands)
    assert main(["analyze", "--example"]) == 0
    assert main(["analyze", "Zoë.csv"]) == 2
    assert b"Fern\\xe1ndez" in sys.stdout.buffer.getvalue()
    assert b"Zo\\xeb" in sys.stderr.buffer.getvalue()
