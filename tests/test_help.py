"""Help, completion and the page of settings: all that is made from the declarations."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest

from tests.support.product import ENVIRONMENT, PATIENCE, ROOT, program

ON_PATH = ENVIRONMENT | {"PATH": f"{ROOT}/build/bin:{os.environ['PATH']}"}


def commands(fac):
    return re.findall(r"^  (\w+(?: \w+)?)  ", fac("--help").out, re.MULTILINE)


def suggestions(fac, *words):
    return [line.split("\t")[0] for line in fac("__complete", *words).out.splitlines()]


def on_a_terminal(command, typed="", **options):
    """All that a command prints there, until it exits."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options) as process:
        os.close(theirs)
        output = b""
        try:
            while select.select([ours], [], [], PATIENCE)[0]:
                output += os.read(ours, 65536)
                if b"ready>" in output and typed:
                    typed = os.write(ours, typed.encode()) and ""
        except OSError:  # the other end has closed
            pass
        process.kill()
    os.close(ours)
    return output.decode()


def test_every_command_has_help_and_examples_that_parse(fac):
    names = commands(fac)
    assert len(names) == len(re.findall(r"^COMMAND\(", (ROOT / "cli/commands.def").read_text(), re.MULTILINE))
    settings = [setting["name"] for setting in fac.json("settings")]
    for name in names:
        words = name.split()
        text = fac(*words, "--help").out
        assert text.startswith(f"Usage: fac {name}") and text == fac("help", *words).out
        described, examples = text.split("\nExample:")
        assert max(map(len, described.splitlines()[1:])) <= 110, name
        options = re.findall(r"^  (--[\w-]+)", described, re.MULTILINE)
        assert suggestions(fac, *words, "--") == [*options, "--help"]
        assert words[-1] in suggestions(fac, *words[:-1], "")

        assert examples.strip()
        for example in examples.splitlines():
            rest = shlex.split(re.search(rf"\bfac {name}\b((?:'[^']*'|[^)>|#])*)", example)[1])
            # Arguments are read in order, so all before the first that is refused are right.
            assert "unknown option '--last'" in fac(*words, *rest, "--last", status=2).err, example
            if "[KEY=VALUE...]" in text:
                assert all(f"\n  {setting}=" in text for setting in settings)
                given = [word for word in rest if re.match(r"\w+=", word)]
                fac("sweep", "cartpole-swingup", "--out", "x", "--dry-run", *given)
    assert not list(fac.folder.iterdir())


def test_colour_only_on_a_terminal_and_never_with_no_color(fac):
    def shown(**variables):
        env = {key: value for key, value in ENVIRONMENT.items() if key != "NO_COLOR"} | {"TERM": "xterm"}
        return on_a_terminal([*program("fac"), "plot", "--help"], env=env | variables).replace("\r", "")

    plain = fac("plot", "--help").out
    assert shown() == shown(NO_COLOR="") != plain == re.sub(r"\x1b\[\d+m", "", shown())
    assert plain == shown(NO_COLOR="1") == shown(TERM="dumb")


def test_the_page_of_settings_is_current(fac):
    page = (ROOT / "docs/all-settings.md").read_text()
    assert fac("settings", "--markdown").out == page, "run `make docs`"
    declared = re.findall(r"^[A-Z]+\((\w+),", (ROOT / "common/settings.def").read_text(), re.MULTILINE)
    assert re.findall(r"^\| `(\w+)`", page, re.MULTILINE) == declared


def test_suggestions(fac):
    fac.variant = "asan"
    assert suggestions(fac, "bench", "u") == ["update"]
    assert suggestions(fac, "help", "swe") == ["sweep"]
    assert suggestions(fac, "train", "") == [task["name"] for task in fac.json("tasks")] + [":files"]
    assert suggestions(fac, "train", "--seed", "1", "cheetah") == ["cheetah-run", ":files"]
    assert suggestions(fac, "train", "cheetah-run", "chee") == []
    assert suggestions(fac, "train", "cheetah-run", "learn") == ["learning_rate="]
    assert suggestions(fac, "train", "--preset", "") == ["default", "paper", "rlpd", "sac", "throughput"]
    assert suggestions(fac, "train", "--out", "") == [":files"]
    assert suggestions(fac, "sweep", "precision=fp32,b") == ["precision=fp32,bf16"]
    assert suggestions(fac, "plot", "--band=s") == ["--band=se", "--band=sd"]
    assert suggestions(fac, "nonsense", "x" * 5000) == suggestions(fac, "train", "x" * 5000 + "=")[1:] == []


TYPED = "fac swe\tcheetah-\t--pres\tpa\tprecis\tb\t--device=cp\t--config my\t"
COMPLETED = "fac sweep cheetah-run --preset paper precision=bf16 --device=cpu --config my file.yaml"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_tab_key(fac, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (fac.folder / "my file.yaml").touch()
    (fac.folder / ".bashrc").write_text("source <(fac completion bash); PS1='ready>'")
    (fac.folder / ".zshrc").write_text(
        "bindkey -e; autoload compinit; compinit -u; source <(fac completion zsh); PS1='ready>'"
    )
    on_a_terminal(
        [shell, "-i"],
        f"{TYPED}\x01echo >typed \nexit\n",
        cwd=fac.folder,
        env=ON_PATH | {"HOME": str(fac.folder), "TERM": "vt100"},
        start_new_session=True,
    )
    assert (fac.folder / "typed").read_text() == COMPLETED + "\n"


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish(fac):
    (fac.folder / "my.yaml").touch()
    lines = ["fac swe", "fac sweep cheetah-", "fac train precision=b", "fac train --config my", "fac eval m"]
    script = "fac completion fish | source" + "".join(f"; complete -C '{line}'" for line in lines)
    done = subprocess.run(
        ["fish", "-Nc", script], cwd=fac.folder, env=ON_PATH | {"HOME": str(fac.folder)}, capture_output=True
    )
    words = [line.split("\t")[0] for line in done.stdout.decode().splitlines()]
    assert words == ["sweep", "cheetah-run", "precision=bf16", "my.yaml", "my.yaml"], done.stderr
