"""The C tests of tests/unit, each on its own: plain, and under the sanitizers."""

import re
import subprocess

import pytest

from tests.support.product import ENVIRONMENT, PATIENCE, ROOT, program

# Those that start threads also run under ThreadSanitizer.
THREADED = {"test_replay"}

CASES = [
    (source.stem, name, variant)
    for source in sorted((ROOT / "tests/unit").glob("test_*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
    if not name.startswith("cuda_")  # test_cuda.py runs those
    for variant in ["release", "asan", *(["tsan"] if source.stem in THREADED else [])]
]


@pytest.mark.parametrize(("file", "name", "variant"), CASES)
def test_unit(file, name, variant, tmp_path):
    command = [*program(file, variant), name]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stdout
    if "SKIPPED" in done.stdout:
        pytest.skip(done.stdout.splitlines()[2])
    assert f"OK ] {name}" in done.stdout
