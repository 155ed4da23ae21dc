"""The one way in which hot loops are compiled.

Importing this loads numba, which is slow, so a caller that may not need a kernel imports its module late.
A kernel may call one in another file if it imports it by name, so that the cache sees edits there too.
"""

import hashlib
import logging
import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Reordering sums lets loops use vector instructions; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    # Otherwise a callee has two copies that round differently: one for the run that compiles, one for the rest.
    "forceinline": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, and keep the machine code on disk where that is possible."""
    compiled: Any = numba.njit(function, **_OPTIONS)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _NOTICE.text = "Compiling. Set NUMBA_CACHE_DIR to a writable folder to do this only once."
    return compiled


class _Cache(FunctionCache):
    """Numba's own cache fails the run on a full disk, and misses an edit to a callee in another file."""

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        sources = (Path(file).read_bytes() for file in sorted(_callee_files(self._py_func)))
        return *super()._index_key(signature, codegen), *(hashlib.sha256(text).digest() for text in sources)


def _callee_files(function: Any) -> set[str]:
    """The other files whose kernels `function` can reach."""
    kernels = (value.py_func for value in function.__globals__.values() if is_jitted(value))
    imported = {other.__code__.co_filename: other for other in kernels}
    imported.pop(function.__code__.co_filename, None)
    return set(imported).union(*map(_callee_files, imported.values()))


class _CompileNotice(event.Listener):
    """Explains the pause, once in a run."""

    text = "Compiling for this machine. This happens once and takes some seconds."
    given = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("crowdgauge.")
        if ours and not self.given and multiprocessing.parent_process() is None:
            self.given = True
            logging.getLogger("crowdgauge").warning(self.text)

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add when compiling ends."""


_NOTICE = _CompileNotice()
event.register("numba:compile", _NOTICE)
