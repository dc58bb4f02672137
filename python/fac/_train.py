"""Training from Python. It runs the program, and actors get the environment through a private file."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ._binding import as_text, exception, option_text
from ._installation import installed
from ._policy import Policy, load
from ._source import Maker, pack

PathName = str | os.PathLike[str]

ENVIRONMENT_FILE = "environment.pickle"
SETTINGS_FILE = "config.yaml"
OPTIONS = "out", "resume", "actors", "config"  # of `fac train`; the rest are settings

# Starts a program that gets SIGTERM if its parent dies. Popen's preexec_fn is unsafe beside threads.
WITH_PARENT = "import ctypes, os, sys; ctypes.CDLL(None).prctl(1, 15); os.execv(sys.argv[1], sys.argv[1:])"


def run(words: list[str]) -> str:
    """Runs `fac train`, and returns the run's folder."""
    command = [sys.executable, "-IS", "-c", WITH_PARENT, installed("bin/fac"), "train", "--json", *words]
    environment = os.environ | {"FAC_PYTHON": sys.executable}
    reasons = []

    def wait(process: subprocess.Popen[str]) -> None:
        for line in process.stderr or ():
            sys.stderr.write(line)
            if line.startswith("fac: "):
                reasons.append(line.removeprefix("fac: ").strip())
        process.wait()

    # A terminal gets the progress bar. A notebook shows only what goes through sys.stderr.
    log = None if sys.stderr.isatty() else subprocess.PIPE
    with (
        tempfile.TemporaryFile() as report,
        subprocess.Popen(
            command, stdout=report, stderr=log, env=environment, text=True, errors="replace"
        ) as process,
    ):
        try:
            wait(process)
        except BaseException:
            process.terminate()  # it saves, and stops
            wait(process)
            raise
        if process.returncode in (128 + signal.SIGINT, -signal.SIGINT):
            raise KeyboardInterrupt
        if process.returncode:
            reason = "; ".join(dict.fromkeys(reasons)) or "fac stopped, and has said why above"
            raise exception(process.returncode, reason)
        report.seek(0)
        return str(json.load(report)["out"])


def write_private(path: Path, content: bytes, place: Callable[[str, Path], None]) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        place(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def place_new(source: str, path: Path) -> None:
    try:
        path.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise ValueError(
            f"{path.parent} already holds a run; choose another `out`, or use `resume`"
        ) from None
    os.replace(source, path)


@contextlib.contextmanager
def new_environment(code: bytes, out: PathName | None) -> Iterator[Path]:
    """The file in a new run's folder. A run that does not start leaves nothing."""
    made = out is None or not os.path.lexists(out)
    os.makedirs(out or "runs", exist_ok=True)
    folder = Path(out or tempfile.mkdtemp(prefix=time.strftime("python-%Y%m%d-%H%M%S-"), dir="runs"))
    path, settings = folder / ENVIRONMENT_FILE, folder / SETTINGS_FILE
    taken = settings.exists()
    write_private(path, code, place_new)
    try:
        yield path
    finally:
        if taken or not settings.exists():
            path.unlink()
            if made:
                with contextlib.suppress(OSError):
                    folder.rmdir()


@contextlib.contextmanager
def mended_environment(code: bytes, folder: PathName) -> Iterator[None]:
    """Replaces a stopped run's file, unless fac then refuses to resume."""
    path = Path(folder, ENVIRONMENT_FILE)
    if not path.exists():
        raise ValueError(f"{folder} holds no run that fac.train started from a function")
    before = path.read_bytes()
    write_private(path, code, os.replace)
    try:
        yield
    except ValueError:
        write_private(path, before, os.replace)
        raise


def train(
    make_env: Maker | PathName | None = None,
    *,
    out: PathName | None = None,
    resume: PathName | None = None,
    task_options: Mapping[str, object] | None = None,
    **settings: object,
) -> Policy:
    """Trains as `fac train` does, and returns the policy. Its `path` is the run's folder.

    `make_env` makes a Gymnasium environment when called with `task_options`, or is a task as the command line
    names it. `settings` are those of `fac train --help`, and `actors` and `config`. With `resume`, the run in
    that folder goes on, in its saved environment unless `make_env` is given again.

    Bad input raises ValueError, and a failed run RuntimeError. After Ctrl-C the run can be resumed.
    """
    if callable(make_env) and resume is not None and not Path(resume, SETTINGS_FILE).exists():
        out, resume = resume, None  # as on the command line, a run that has not started starts
        Path(out, ENVIRONMENT_FILE).unlink(missing_ok=True)
    given = settings | {"out": out, "resume": resume}
    given |= {f"task.{key}": option_text(make_env, value) for key, value in (task_options or {}).items()}
    words = [
        f"{'--' if key in OPTIONS else ''}{key}={as_text(value)}"
        for key, value in given.items()
        if value is not None
    ]
    if make_env is None:
        return load(run(words))
    if isinstance(make_env, str | os.PathLike):
        return load(run([os.fsdecode(make_env), *words]))
    if not callable(make_env):
        raise TypeError(
            "fac.train needs a function that makes the environment, such as lambda: gymnasium.make(ID)"
        )
    if resume is not None:
        with mended_environment(pack(make_env), resume):
            return load(run(words))
    with new_environment(pack(make_env), out) as path:
        return load(run([f"task={path}", *words, f"--out={path.parent}"]))
