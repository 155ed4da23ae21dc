"""How the command starts, prints and ends."""

import errno
import io
import os
import subprocess
import sys

import pytest

import crowdgauge as cg
from crowdgauge.cli import output
from crowdgauge.cli.main import app, main

COMMAND = [sys.executable, "-m", "crowdgauge"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_help_loads_no_numerical_library():
    commands = [name for name in app if not name.startswith("-")]
    script = (
        "import sys; from crowdgauge.cli.main import main\n"
        "assert main(['--help']) == main(['--version']) == 0\n"
        f"assert not any(main([name, '--help']) for name in {commands})\n"
        "sys.exit(str({'numpy', 'pandas', 'scipy', 'numba', 'matplotlib'} & set(sys.modules) or 'light'))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stderr == "light\n"
    assert cg.__version__ in run.stdout


def test_an_unknown_command_exits_2():
    run = subprocess.run([*COMMAND, "analyse-all"], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.startswith("crowdgauge: Unknown command")


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (MemoryError(), 1, "This machine ran out of memory."),
        (OSError(errno.EROFS, "Read-only file system", "cache"), 1, "Read-only file system: cache."),
    ],
)
def test_faults_end_in_one_line(fault, status, message, monkeypatch, capsys):
    def fail(*_):
        raise fault

    monkeypatch.setattr(cg, "example", fail)
    assert main(["analyze", "--example"]) == status
    assert capsys.readouterr().err == f"crowdgauge: {message}\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk():
    with open("/dev/full", "w") as full:
        run = subprocess.run([*COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (1, "crowdgauge: No space left on device.\n")


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "analyze", "--example"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert run.returncode == 141
    assert "Error" not in run.stderr


def test_a_terminal_gets_wrapped_prose_and_whole_table_rows(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setattr("sys.stdout", Terminal())
    output.say("  - one two three four five six\nname     a long row of a table\x07")
    assert (
        sys.stdout.getvalue() == "  - one two three\n    four five six\nname     a long row of a table\\x07\n"
    )


def test_progress_is_drawn_only_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bar("Simulating") as progress:
        progress(1, 2)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr", Terminal())
    with output.progress_bar("Simulating") as progress:
        progress(1, 2)
    assert "50%" in sys.stderr.getvalue()
