"""The Dockerfile's steps and the services' commands, in roots made by debootstrap rather than by Docker.

It needs root, debootstrap, micromamba, docker-compose and kubectl. PIP_CERT is passed on, for proxies.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.long.network import Network
from tests.support.product import ROOT, SMALL, wait_until

PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
OPTIONS = [*SMALL, "threads=1", "--frames", "20k"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def inside(root, mounts=(), user="0:0", folder="/"):
    """The start of a command that runs in the root. A mount is (source, target, read-only)."""
    script = f"mount -t proc proc {root}/proc && mount --bind /dev {root}/dev"
    for source, target, read_only in mounts:
        Path(f"{root}{target}").mkdir(exist_ok=True)
        script += f" && mount --bind {'-o ro' if read_only else ''} {source} {root}{target}"
    passed = "PIP_CERT=/proxy.crt MAMBA_SSL_VERIFY=/proxy.crt" if "PIP_CERT" in os.environ else ""
    script += f' && exec chroot --userspec={user} {root} env -i -C {folder} PATH={PATH} {passed} "$@"'
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def copy_context(target):
    kept = [line[2:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!/")]
    target.mkdir()
    subprocess.run(["cp", "-R", *(path for name in kept for path in ROOT.glob(name)), target], check=True)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The last stage's root, and its USER, WORKDIR and ENTRYPOINT."""
    folder = tmp_path_factory.mktemp("image")
    output("debootstrap", "--variant=minbase", "bookworm", folder / "base")
    stages, settings = {}, {}
    for line in (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "").splitlines():
        step, _, rest = line.partition(" ")
        if step == "FROM":
            root = stages[rest.split()[-1]] = folder / f"stage{len(stages)}"
            output("cp", "-a", folder / "base", root)
            shutil.copy("/etc/hosts", root / "etc")
            if "PIP_CERT" in os.environ:
                shutil.copy(os.environ["PIP_CERT"], root / "proxy.crt")
        elif step == "RUN":
            subprocess.run([*inside(root), "sh", "-c", rest], check=True)
        elif step == "COPY" and rest.startswith("--from=mambaorg/"):
            shutil.copy(shutil.which("micromamba"), f"{root}{rest.split()[-1]}")
        elif step == "COPY" and rest.startswith("--from="):
            stage, source, target = rest.removeprefix("--from=").split()
            output("cp", "-a", f"{stages[stage]}{source}", f"{root}{target}")
        elif step == "COPY":
            copy_context(Path(f"{root}{rest.split()[1]}"))
        else:
            settings[step] = rest
    print("the image takes", output("du", "-sh", root))
    assert not [*root.rglob("ticket"), *root.rglob("learner.key")]
    return root, settings["USER"], settings["WORKDIR"], json.loads(settings["ENTRYPOINT"])


@pytest.fixture
def container(image):
    """Makes the start of a command for a container on a host of its own. The learner's is the first."""
    root, user, folder, _ = image
    assert not user.startswith("0")
    (root / "etc/hosts").write_text("10.77.0.1 learner fac-learner\n")
    network = Network(3)
    yield lambda host, mounts: [*network.on(host), *inside(root, mounts, user, folder)]
    network.close()


def volume(fac, image):
    path = fac.folder / "volume"
    output("cp", "-a", image[0] / "runs", path)
    return path


def check_services(fac, learner, probe, actors):
    """The learner is healthy while it runs, is stopped and started again, and all exit 0 at the end."""
    first = subprocess.Popen(learner)
    wait_until(lambda: subprocess.run(probe).returncode == 0)
    started = [subprocess.Popen(actor) for actor in actors]
    fac.wait_for_frames("volume/run", 0)
    first.terminate()
    assert first.wait() == 143
    assert subprocess.run(probe).returncode == 1
    subprocess.run(learner, check=True)
    assert [actor.wait() for actor in started] == [0] * len(actors)
    assert fac.frames("volume/run") >= 20000


def test_compose(fac, image, container):
    files = ["docker-compose", "-f", ROOT / "deploy/compose.yaml"]
    env = os.environ | dict(OPTIONS=" ".join(OPTIONS))
    cuda = yaml.safe_load(output(*files, "-f", ROOT / "deploy/compose.cuda.yaml", "config"))
    assert "cuda" in cuda["services"]["learner"]["build"]["args"]["BASE"]
    services, runs = yaml.safe_load(output(*files, "config", env=env))["services"], volume(fac, image)

    def start(name, host):
        return container(host, [(runs, v["target"], v.get("read_only")) for v in services[name]["volumes"]])

    check_services(
        fac,
        [*start("learner", 1), *image[3], *services["learner"]["command"]],
        [*start("learner", 1), *services["learner"]["healthcheck"]["test"][1:]],
        [[*start("actor", host), *image[3], *services["actor"]["command"]] for host in (2, 3)],
    )


def test_kubernetes(fac, image, container):
    made = list(yaml.safe_load_all(output("kubectl", "kustomize", ROOT / "deploy/kubernetes")))
    pods = {x["metadata"]["name"]: x["spec"]["template"]["spec"] for x in made if x["kind"] == "Job"}
    (settings,) = [x["data"] for x in made if x["kind"] == "ConfigMap"]
    fac("keygen", "--out", "keys")
    output("chown", "-R", image[1], fac.folder / "keys")
    shutil.copytree(ROOT / "deploy/kubernetes", fac.folder / "settings")
    assert list(settings) == ["settings.yaml"]
    sources = dict(run=volume(fac, image), keys=fac.folder / "keys", settings=fac.folder / "settings")
    learner, actor = (pods[name]["containers"][0] for name in ("fac-learner", "fac-actors"))

    def start(spec, host):
        return container(
            host, [(sources[m["name"]], m["mountPath"], m["name"] != "run") for m in spec["volumeMounts"]]
        )

    check_services(
        fac,
        [*start(learner, 1), *image[3], *learner["args"], *OPTIONS],
        [*start(learner, 1), *learner["readinessProbe"]["exec"]["command"]],
        [[*start(actor, host), *image[3], *actor["args"]] for host in (2, 3)],
    )
