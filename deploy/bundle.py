"""Lays a build out as an installation that needs nothing but the C library: bundle.py BUILD TREE."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEPS = (ROOT / ".deps").resolve()
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|resolv))\.so")
MANUAL = "README.md CHANGELOG.md LICENSE docs examples include deploy/slurm deploy/kubernetes".split()


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, env=env).stdout


def copy(source: Path, target: Path, *leave_out: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        unwanted = shutil.ignore_patterns("__pycache__", *leave_out)
        shutil.copytree(source, target, ignore=unwanted, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def copy_manual(checkout: Path, folder: Path) -> None:
    """With every file that its commands and links name, at the same place, and `fac` for the program."""
    for part in MANUAL:
        copy(checkout / part, folder / part, "models")  # those that fetch.sh got are not fac's to hand on
    for page in folder.rglob("*.md"):
        page.write_bytes(page.read_bytes().replace(b"build/fac ", b"fac "))


def libraries(programs: list[Path]) -> dict[str, Path]:
    """What they load, by the names that they ask for."""
    listing = output("ldd", *programs, env={"LD_LIBRARY_PATH": f"{DEPS}/lib:{DEPS}/env/lib"})
    if missing := re.search(r"(\S+) => not found", listing):
        sys.exit(f"bundle: cannot find {missing[1]}")
    found = re.findall(r"^\t(\S+) => (.+) \(0x", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.match(name)}


def copy_licences(bundled: list[Path], folder: Path) -> None:
    """Those of conda's and Debian's libraries. Set-up has kept the wheels'."""
    names = {f"lib/{path.resolve().name}" for path in bundled}
    for record in DEPS.glob("env/conda-meta/*.json"):
        package = json.loads(record.read_text())
        if names.intersection(package["files"]) or "dejavu" in package["name"]:
            texts = Path(package["link"]["source"], "info/licenses")
            note = f"{package['name']} {package['version']} from conda-forge: {package['license']}\n"
            (folder / f"{package['name']}.txt").write_text(note)
            if texts.exists():
                copy(texts, folder / package["name"])
    if patterns := [f"*/{path.resolve().name}" for path in bundled if not path.is_relative_to(DEPS)]:
        for package in {line.split(":")[0] for line in output("dpkg", "-S", *patterns).splitlines()}:
            copy(Path("/usr/share/doc", package, "copyright"), folder / f"{package}.txt")


def oldest_glibc(files: list[Path]) -> str:
    versions = re.findall(r"GLIBC_2\.(\d+)", output("objdump", "--private-headers", *files))
    return f"2.{max(map(int, versions))}"


def main(build: Path, tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    for part in "bin/fac", "lib", "share/fac":
        copy(build / part, tree / part)
    copy(ROOT / "include", tree / "include")
    copy_manual(ROOT, tree / "share/doc/fac")

    own = [tree / "bin/fac", *tree.glob("lib/**/*.so")]
    bundled = libraries([path for path in own if path.name != "cuda.so"])  # cuBLASLt is the user's own
    for name, path in bundled.items():
        copy(path, tree / "lib/fac/deps" / name)
    copy_licences(list(bundled.values()), tree / "share/fac/licenses")
    glibc = oldest_glibc([*own, *bundled.values()])
    (tree / "share/fac/oldest-glibc").write_text(f"{glibc}\n")
    print(f"{tree} runs on glibc {glibc} and later")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
