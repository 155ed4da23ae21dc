"""The cache of compiled kernels."""

import errno
import subprocess
import sys

from numba.core.caching import IndexDataCacheFile

from crowdgauge.numerics.jit import kernel

KERNEL = "from crowdgauge.numerics.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_a_full_disk_does_not_stop_a_kernel(monkeypatch):
    tried = []

    def full(*_):
        tried.append(True)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", full)
    assert kernel(lambda x: x + 1)(1) == 2
    assert tried


def test_a_kernel_compiles_again_only_when_its_callee_in_another_file_changes(tmp_path):
    def result_and_compilations(value):
        (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", value))
        script = "from outer import outer; print(outer(), len(outer.stats.cache_misses))"
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, text=True)

    (tmp_path / "outer.py").write_text(KERNEL.format("from inner import inner", "outer", "inner()"))
    assert [result_and_compilations(value) for value in (1, 1, 22)] == ["1 1\n", "1 0\n", "22 1\n"]
