"""The command `fac` that pip installs."""

import os
import signal
import sys

from ._installation import installed, process_environment


def main() -> None:
    program = installed("bin/fac")
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execve(program, [program, *sys.argv[1:]], process_environment())


if __name__ == "__main__":
    main()
