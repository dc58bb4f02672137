"""pip's installs, into clean virtual environments outside the checkout.

WHEEL_PYTHONS lists the Pythons to install the wheel in, separated by colons.
"""

import json
import os
import subprocess
import sys

import pytest

from tests.support.plugins import EXAMPLE, QUICK
from tests.support.product import ROOT

OTHER_MUJOCO = "3.3.7"
SETTINGS = dict(word.split("=") for word in QUICK) | dict(actors=1)

SCRIPT = f"""
import gymnasium, mujoco
theirs = gymnasium.make("Hopper-v5")

import fac
from gymnasium.utils.env_checker import check_env
assert mujoco.__version__ == "{OTHER_MUJOCO}"
check_env(fac.make("cheetah-run"))
policy = fac.train(lambda: gymnasium.make("Hopper-v5"), frames=3000, **{SETTINGS})
theirs.step(policy(theirs.reset()[0]))
"""


class Venv:
    def __init__(self, folder, python):
        self.folder = folder
        self("", python, "-m", "venv", "venv é")

    def __call__(self, where, *words):
        """Its programs are run by their paths: it is not activated."""
        unset = "PYTHONPATH", "FAC_PYTHON", "MAKEFLAGS"
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        command = [where + str(words[0]), *words[1:]]
        return subprocess.run(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def run(self, *words):
        return self("venv é/bin/", *words)

    def train(self, task, frames):
        report = self.run("fac", "train", task, f"--frames={frames}", "--actors=1", "--json", *QUICK)
        return json.loads(report)["eval_return"]

    def check(self):
        assert self.train("cartpole-swingup", "20k") > 50
        assert self.train("gym:Pendulum-v1", "40k") > -400
        include = self.run("python", "-c", "import fac; print(fac.include_folder(), end='')")
        assert include.startswith(str(self.folder))
        self("", "cc", "-shared", "-fPIC", "-I", include, ROOT / EXAMPLE, "-o", "puck.so")
        assert self.train("./puck.so", "60k") > 60


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True
    )
    (made,) = folder.iterdir()
    return made


@pytest.mark.parametrize("python", os.environ.get("WHEEL_PYTHONS", sys.executable).split(":"))
def test_the_wheel_trains_beside_another_mujoco(tmp_path, wheel, python):
    venv = Venv(tmp_path, python)
    venv.run("pip", "install", "--quiet", wheel)
    venv.check()
    venv.run("pip", "install", "--quiet", "gymnasium[mujoco]", f"mujoco=={OTHER_MUJOCO}")
    venv.run("python", "-c", SCRIPT)


def test_the_git_url_trains(tmp_path):
    """pip clones the last commit, and set-up starts from nothing there."""
    venv = Venv(tmp_path, sys.executable)
    venv.run("pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    venv.check()
