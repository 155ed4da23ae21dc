"""The one way in which hot loops are compiled.

Importing this loads numba, which is slow, so a caller that may not need a kernel imports its module late.
Numba's cache misses an edit to a callee in another file: keep a kernel in one file with those it calls.
"""

import logging
import multiprocessing
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")

# Reordering sums lets loops use vector instructions; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _NOTICE.text = "Compiling. Set NUMBA_CACHE_DIR to a writable folder to do this only once."
    return compiled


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
