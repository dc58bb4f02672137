"""What the benchmarks share. It needs only the standard library."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

FAC = Path("build/fac")
ON_CPU = "device=cpu"  # it goes before other settings, which may override it


def parser_for(manual: str | None) -> argparse.ArgumentParser:
    """With a script's docstring as its help, line for line."""
    return argparse.ArgumentParser(description=manual, formatter_class=argparse.RawDescriptionHelpFormatter)


def environment(**changes: str) -> dict[str, str]:
    """Everyone gets the kernels that OpenBLAS would choose for itself, this Python, and cached bytecode."""
    dropped = "OPENBLAS_", "PYTHONDONTWRITEBYTECODE"
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(dropped)}
    return {"FAC_PYTHON": sys.executable} | inherited | changes


def run(*words: str | Path, **changes: str) -> str:
    """A command's output. If it fails, the benchmark ends with its message."""
    done = subprocess.run(words, capture_output=True, text=True, env=environment(**changes))
    if done.returncode:
        raise SystemExit(done.stderr or f"{words[0]} failed")
    return done.stdout
