"""Hatchling's hook: builds the tree of `make dist`, and puts it inside the package."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# pip's settings for this build must not reach the Python and the pip that set-up runs.
HIDDEN = "PYTHONPATH", "PIP_BUILD_TRACKER"


class Hook(BuildHookInterface[Any]):
    def make(self, target: str) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
        subprocess.run(["make", target], cwd=self.root, env=environment, check=True)

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            self.make("all")
            return
        self.make("tree")
        tree = Path(self.root, "build", f"fac-{self.metadata.version}")
        glibc = (tree / "share/fac/oldest-glibc").read_text().strip().replace(".", "_")
        build_data["force_include"][str(tree)] = "fac/_native"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_{glibc}_x86_64"
