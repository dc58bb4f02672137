"""What the benchmarks share. It needs only the standard library."""

import argparse
import json
import subprocess
from pathlib import Path


def parser_for(manual: str | None) -> argparse.ArgumentParser:
    """With a script's docstring as its help, line for line."""
    return argparse.ArgumentParser(description=manual, formatter_class=argparse.RawDescriptionHelpFormatter)


def run(*words: str | Path) -> str:
    """A command's output. If it fails, the benchmark ends with its message."""
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr or f"{words[0]} failed")
    return done.stdout


def evaluations(folder: Path) -> list[tuple[int, float]]:
    """The frames and returns so far, of a run that may be going on."""
    path = folder / "metrics.jsonl"
    lines = map(json.loads, path.read_text().split("\n")[:-1] if path.exists() else [])
    return [(line["frames"], line["eval_return"]) for line in lines if "eval_return" in line]
