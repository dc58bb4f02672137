"""Builds plug-ins as their authors would."""

import os
import shlex
import subprocess

from tests.support.product import ROOT, SMALL

EXAMPLE = "examples/plugin/puck.c"
ODD = "tests/support/odd_plugin.c"

# SMALL without its action repeat, whose default is under test.
QUICK = [*(word for word in SMALL if "action_repeat" not in word), "threads=1"]


def build_plugin(source, path, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    common = ["-O1", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-Iinclude", "-I."]
    subprocess.run([*compiler, *common, *flags, source, "-o", path], cwd=ROOT, check=True)
    return path
