"""The tarball, offline and alone: in a root that holds only it and the old glibc that it was built for."""

import subprocess

from tests.support.product import ROOT, SMALL


def test_the_tarball_trains_with_nothing_but_an_old_glibc(fac):
    subprocess.run(["make", "dist"], cwd=ROOT, check=True)
    root = fac.folder / "root"
    (root / "any where").mkdir(parents=True)
    subprocess.run(
        ["tar", "xf", *(ROOT / "build").glob("fac-*.tar.gz"), "-C", root / "any where"], check=True
    )
    subprocess.run(["cp", "-a", *(ROOT / ".deps/sysroot").glob("*/sysroot/lib64"), root], check=True)
    (tree,) = (root / "any where").iterdir()
    assert (root / "lib64/libc-2.28.so").exists()
    assert float((tree / "share/fac/oldest-glibc").read_text()) <= 2.28

    def run(*words):
        script = "ip link set lo up && mkdir -p proc dev && mount -t proc proc proc && mount --bind /dev dev"
        program = f"/{tree.relative_to(root)}/bin/fac"
        command = [
            "unshare",
            "--net",
            "--mount",
            "sh",
            "-c",
            script + ' && exec chroot . "$@"',
            "sh",
            program,
        ]
        subprocess.run([*command, *words], cwd=root, check=True)

    run("train", "cheetah-run", *SMALL, "threads=1", "--frames", "8k", "--out", "run")
    run("eval", "run")
    run("plot", "run", "--out", "curve.png")
    run("export", "run", "--format", "dataset", "--out", "data/cheetah-v0")
    assert (root / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert list(root.glob("data/**/*.hdf5"))
