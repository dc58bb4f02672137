"""The command `fac` that pip installs."""

import os
import signal
import sys

from ._installation import installed


def main() -> None:
    program = installed("bin/fac")
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.environ["FAC_PYTHON"] = os.environ.get("FAC_PYTHON") or sys.executable
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
