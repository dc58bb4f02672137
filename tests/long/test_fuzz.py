"""libFuzzer on each reader, for FUZZ_SECONDS (600). It needs Clang with its runtime libraries."""

import os
import shutil
import struct
import subprocess

import pytest

from tests.support.product import ROOT

STORED = ROOT / "tests/formats/2"


def records():
    log = next((STORED / "experience").iterdir()).read_bytes()
    while log:
        (size,) = struct.unpack("<Q", log[:8])
        yield log[16 : 16 + size]
        log = log[16 + size :]


def seeds(reader):
    header, *rounds = records()
    description = header[header.index(b'"description":') + len(b'"description":') : -1]

    def field(number, body):  # of protobuf, with 128 to 16383 bytes
        return bytes([number << 3 | 2, len(body) & 127 | 128, len(body) >> 7]) + body

    return {
        "message": [*rounds, b"".join(rounds), field(2, field(1, description))],
        "log": [b"".join(struct.pack("<QQ", len(body), 0) + body for body in [header, *rounds])],
        "checkpoint": [path.read_bytes() for path in (STORED / "checkpoints").iterdir()],
        "policy": [path.read_bytes() for path in (ROOT / "tests/formats").glob("*/policy.safetensors")],
    }[reader]


@pytest.mark.parametrize("reader", ["message", "log", "checkpoint", "policy"])
def test_a_reader_takes_any_bytes(tmp_path, reader):
    program = f"build/fuzz/bin/fuzz_{reader}"
    subprocess.run(
        ["make", "-f", "deploy/build.mk", "VARIANT=fuzz", "CC=clang", program], cwd=ROOT, check=True
    )
    shutil.copytree(STORED, tmp_path / "run")
    (tmp_path / "corpus").mkdir()
    for index, seed in enumerate(seeds(reader)):
        (tmp_path / f"corpus/{index}").write_bytes(seed)
    seconds = os.environ.get("FUZZ_SECONDS", 600)
    command = [
        "setarch",
        "-R",
        ROOT / program,
        f"-max_total_time={seconds}",
        "-print_final_stats=1",
        "corpus",
    ]
    done = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, errors="replace")
    print(done.stderr[-4000 if done.returncode else -600 :])
    assert done.returncode == 0
