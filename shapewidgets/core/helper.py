"""A second Python process that runs one function on request.

It is a plain subprocess, which unlike a pool's worker needs no main guard, may be started by any
thread or daemon, can be killed at any moment, and leaves by itself if its parent dies.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_ONE_THREAD = dict.fromkeys(
    ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class Helper:
    """Call it as you would the function. It takes one call at a time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._unsent = [function]  # Sending it now would wait for the process to start.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def __call__(self, *arguments: Any) -> Any:
        """Any failure ends the process, and is an error of the pipe here."""
        if self._unsent:
            pickle.dump(self._unsent.pop(), self._process.stdin)
        pickle.dump(arguments, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def close(self) -> None:
        """End the process, whatever it is doing."""
        self._process.kill()
        with contextlib.suppress(OSError), self._process:  # This closes its pipes, and reaps it.
            pass


def _serve() -> None:
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    function = pickle.load(requests)
    while True:
        pickle.dump(function(*pickle.load(requests)), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
