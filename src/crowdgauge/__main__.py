"""The process behind `crowdgauge` and `python -m crowdgauge`: what must be set before anything is imported."""

import gc
import io
import os
import signal
import sys
import threading
from typing import Any

from .numerics.threads import ONE_THREAD

INTERRUPTED = 130

_RETRY_SECONDS = 0.02


def run() -> int:
    """Run the command line as a process of its own, and return its exit status."""
    for name, value in ONE_THREAD.items():
        os.environ.setdefault(name, value)
    # Imports make many objects and no garbage, and looking for some takes a fifth of a short run.
    gc.set_threshold(100_000)
    # A stream that the caller closed, as with 2>&-, is None.
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    ctrl_c = _CtrlC()
    try:
        try:
            from .cli.main import main

            return main()
        finally:
            # What is left is to stop the worker processes, which must not be cut short.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            gc.freeze()
    except BaseException:
        if not ctrl_c.pressed:
            raise
        print("crowdgauge: Interrupted.", file=sys.stderr)
        return INTERRUPTED


class _CtrlC:
    """Keeps track of Ctrl-C, which compiled libraries drop in a callback or turn into another error."""

    def __init__(self) -> None:
        self.pressed = False
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._press)
        sys.unraisablehook = self._dropped

    def _press(self, *_: object) -> None:
        self.pressed = True
        raise KeyboardInterrupt

    def _dropped(self, event: Any) -> None:
        if event.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        elif not self.pressed:
            sys.__unraisablehook__(event)


if __name__ == "__main__":
    sys.exit(run())
