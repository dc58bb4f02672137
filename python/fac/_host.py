"""Runs a command of fac inside Python, for a task that is written in it.

    python _host.py LIBRARY COMMAND...

The program `fac` starts this by itself. Older Pythons must be able to get as far as the check of the version.
"""

import ctypes
import importlib.util
import os
import signal
import sys

BAD_INPUT = 2


def main() -> int:
    cure = "FAC_PYTHON names the Python to use."
    if sys.version_info < (3, 10):  # noqa: UP036
        print("fac:", sys.executable, "is older than Python 3.10.", cure, file=sys.stderr)
        return BAD_INPUT

    # The package must be the library's own, whichever other is installed.
    package = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [os.path.dirname(package), *(folder for folder in sys.path if folder != package)]
    if not importlib.util.find_spec("gymnasium"):
        print("fac:", sys.executable, "has no Gymnasium (pip install gymnasium).", cure, file=sys.stderr)
        return BAD_INPUT

    # It is loaded first and apart, so that the environment may bring its own MuJoCo or BLAS.
    library = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)
    words = [b"fac", *map(os.fsencode, sys.argv[2:])]
    del sys.argv[1:]
    sys.stdout = sys.stderr  # standard output is for fac's reports
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return int(library.main(len(words), (ctypes.c_char_p * (len(words) + 1))(*words)))


if __name__ == "__main__":
    sys.exit(main())
