"""The cache of compiled kernels."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba import TypingError

import crowdgauge
from crowdgauge.numerics.jit import kernel

KERNEL = "from crowdgauge.numerics.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def python(folder, script):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["PYTHONPATH"] = str(Path(crowdgauge.__file__).parents[1])
    return subprocess.check_output([sys.executable, "-Bc", script], cwd=folder, env=environment, text=True)


def write_kernels(folder, value, name=""):
    (folder / f"inner{name}.py").write_text(KERNEL.format("", "inner", value))
    (folder / f"outer{name}.py").write_text(
        KERNEL.format(f"from inner{name} import inner", "outer", "inner()")
    )


def results_and_compilations(folder, names=("",), before=""):
    each = "from outer{} import outer; print(outer(), len(outer.stats.cache_misses))"
    return python(folder, "\n".join([before, *map(each.format, names)])).splitlines()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_does_not_stop_a_kernel(tmp_path):
    write_kernels(tmp_path, 1)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert results_and_compilations(tmp_path, before=full) == ["1 1"]
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_kernel_with_nowhere_to_cache_still_runs():
    names = {}
    exec("def double(x): return 2 * x", names)
    names["double"].__module__ = __name__
    assert kernel(names["double"])(2) == 4


def test_a_fault_in_a_kernel_is_not_taken_for_a_damaged_cache():
    with pytest.raises(TypingError):
        kernel(lambda x: x.no_such_field)(1)


def test_a_kernel_compiles_again_only_when_its_callee_in_another_file_changes(tmp_path):
    for value, expected in [(1, "1 1"), (1, "1 0"), (22, "22 1")]:
        write_kernels(tmp_path, value)
        assert results_and_compilations(tmp_path) == [expected]


def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path):
    damages = {
        "empty": lambda content: b"",
        "cut": lambda content: content[: len(content) // 2],
        "garbage": lambda content: content[::-1],
        "hole": lambda content: content[:100] + bytes(400) + content[500:],
    }
    cases = {f"_{name}_{kind}": (damages[name], kind) for name in damages for kind in ("nbi", "nbc")}
    for name in cases:
        write_kernels(tmp_path, 7, name)
    results_and_compilations(tmp_path, cases)
    for name, (damage, kind) in cases.items():
        for file in tmp_path.rglob(f"*{name}.*.{kind}"):
            file.write_bytes(damage(file.read_bytes()))
    assert results_and_compilations(tmp_path, cases) == ["7 1"] * len(cases)
    assert results_and_compilations(tmp_path, cases) == ["7 0"] * len(cases)
