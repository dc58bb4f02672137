"""`fac linear fit` on files that NumPy wrote."""

import json
import os

import numpy as np
import pytest

from tests.reference import linear
from tests.test_linear import gap


class Log:
    """One long off-policy trajectory, with a terminal state now and then."""

    def __init__(self, rows, scales=(1, 1, 1)):
        random = np.random.default_rng(rows)
        mdp = linear.Mdp(linear.draw_mdp(1))
        draw = lambda chances: (chances.cumsum(-1) > random.random((rows, 6, 1))).argmax(-1)  # noqa: E731
        actions = draw(mdp.behaviour)
        nexts = draw(mdp.p[np.arange(6), actions])
        states = [0]
        for row in nexts.tolist():
            states.append(row[states[-1]])
        now, taken = states[:-1], actions[np.arange(rows), states[:-1]]
        self.phi, self.after = mdp.phi[now] * scales, mdp.phi[states[1:]] * scales
        self.reward = mdp.r[now, taken]
        self.rho = (mdp.target / mdp.behaviour)[now, taken]
        self.terminal = random.random(rows) < 0.05

    def columns(self):
        features = {f"phi_{i}": column for i, column in enumerate(self.phi.T)}
        features |= {f"next_phi_{i}": column for i, column in enumerate(self.after.T)}
        return {"reward": self.reward, **features, "rho": self.rho, "terminal": self.terminal}

    def write(self, fac):
        columns = self.columns()
        np.savetxt(
            fac.folder / "log.csv",
            np.transpose(list(columns.values())),
            "%.17g",
            ",",
            header=",".join(columns),
        )
        return ["linear", "fit", "log.csv", "--gamma", 0.9]

    def lstd(self, **options):
        return linear.lstd(
            self.phi, self.after * ~self.terminal[:, None], self.reward, 0.9, self.rho, **options
        )


def test_fit_agrees_with_lstd_at_any_scale(fac):
    scales = np.array([1e-6, 1, 1e5])
    log = Log(20000, scales)
    words = log.write(fac)
    for options, tolerance in [
        ([], 1e-9),
        (["--method", "gtd5"], 1e-9),
        (["--passes", 10], 0.02),
        (["--passes", 10, "--method", "tdc"], 0.02),
    ]:
        report = fac.json(*words, *options)
        assert gap(report["theta"] * scales, log.lstd() * scales) < tolerance
        assert report["converged"] and report["unique"] and report["rows"] == 20000
    assert gap(fac.json(*words, "--ratio", "whole")["theta"] * scales, log.lstd(whole=True) * scales) < 1e-9


@pytest.mark.parametrize("method", linear.STEPPING)
def test_every_step_is_the_papers(fac, method):
    log = Log(100)
    options = [
        "--alpha",
        "2/(k+30)",
        "--sigma",
        "9/(k+20)^0.7",
        "--beta",
        0.3,
        "--lambda",
        0.05,
        "--radius",
        0.4,
    ]
    report = fac.json(*log.write(fac), "--method", method, "--passes", 2, *options)
    scales = 1 / np.sqrt((log.phi**2).mean(0))
    phi, after = log.phi * scales, log.after * scales * ~log.terminal[:, None]
    theta, dual, path = np.zeros(3), np.zeros(3), []
    for k, row in enumerate(2 * list(zip(phi, after, log.reward, log.rho, strict=True))):
        theta, dual = linear.step(
            method, theta, dual, row, 0.9, 2 / (k + 30), 9 / (k + 20) ** 0.7, 0.3, 0.05, 0.4
        )
        path.append(theta)
    theta = np.mean(path[-50:], 0)
    assert gap(report["theta"], theta * scales) < 1e-10
    errors = log.rho * (log.reward + 0.9 * after @ theta) - phi @ theta
    assert report["residual"] == pytest.approx(
        np.linalg.norm(errors @ phi) / np.linalg.norm(log.rho * log.reward @ phi)
    )


def test_fit_says_when_it_has_not_converged(fac):
    words = Log(200).write(fac)
    for options, cause in [
        (["--passes", 1], "more --passes"),
        (["--method", "gtd4", "--sigma", 1], "--sigma"),
    ]:
        done = fac(*words, *options, "--json")
        assert "not converged" in done.err and cause in done.err and not json.loads(done.out)["converged"]
    assert "gtd2 diverged" in fac(*words, "--passes", 5, "--alpha", 10, status=1).err

    (fac.folder / "log.csv").write_text("reward,phi_0,next_phi_0\n1,1,2\n")
    assert "td diverges" in fac(*words, "--method", "td", status=1).err
    assert fac.json(*words)["theta"] == pytest.approx([1 / (1 - 0.9 * 2)])
    assert "no weights solve" in fac(*words, "--gamma", 0.5).err


def test_dependent_features_give_the_same_values_and_a_note(fac):
    fac.variant = "asan"
    log = Log(3000)
    values = log.phi @ log.lstd()
    mix = np.c_[np.eye(3), [2, -1, 0], [0, 0, 0]]
    log.phi, log.after = (log.phi @ mix).round(7), (log.after @ mix).round(7)
    for options, tolerance in [([], 1e-5), (["--passes", 20], 0.03)]:
        done = fac(*log.write(fac), *options, "--json")
        report = json.loads(done.out)
        assert "not unique: only 3 of the 5" in done.err and not report["unique"]
        assert gap(log.phi @ report["theta"], values) < tolerance


def test_a_spreadsheets_file_and_a_pipe_give_the_same_bits(fac):
    log = Log(300)
    words = log.write(fac)
    clean = fac.json(*words)
    piped = fac.start(
        "linear", "fit", "/dev/stdin", "--gamma", 0.9, "--json", stdin=(fac.folder / "log.csv").open()
    )
    assert json.loads(piped.finish().out) == clean

    columns = dict(reversed(log.columns().items())) | {"notes": np.full(300, 'a; ""b""')}
    lines = [";".join(f'" {name.title().replace("_", " ")}"' for name in columns), ";;;"]
    lines += [
        ";".join(f'"{cell}"'.upper().replace(".", ",") for cell in row)
        for row in zip(*columns.values(), strict=True)
    ]
    (fac.folder / "log.csv").write_text("\r\n".join([*lines, "", ";;"]), encoding="utf-8-sig")
    done = fac(*words, "--json")
    assert json.loads(done.out) == clean and "and not 'Notes'" in done.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reward,phi_0,next_phi_0\n", "no transitions"),
        ("reward,phi_0,phi_2,next_phi_0\n", "no column 'phi_1'"),
        ("reward,phi_0,next_phi_0,next_phi_1\n", "no column 'phi_1'"),
        ("reward,phi_0,next_phi_0\n1,2,3\n1,nan,3\n", "log.csv:3: column 'phi_0': 'nan'"),
        ("reward,phi_0,next_phi_0,rho\n1,2,3,inf\n", "log.csv:2: column 'rho': the behaviour policy must"),
        ("reward,phi_0,next_phi_0,rho\n1,2,3,-1\n", "0 or more"),
        ("reward,phi_0,next_phi_0,terminal\n1,2,,1\n1,2,3,2\n", "log.csv:3: column 'terminal'"),
        ("reward,phi_0,next_phi_0\n1,1e200,3\n", "overflow"),
        ("reward;phi_0;next_phi_0\n1,250;2;3\n", "decimal comma"),
    ],
)
def test_a_wrong_file_is_refused_with_the_place(fac, text, message):
    fac.variant = "asan"
    (fac.folder / "log.csv").write_text(text)
    assert message in fac("linear", "fit", "log.csv", "--gamma", 0.9, status=2).err


def test_memory_does_not_grow_with_the_file(fac):
    def peak(blocks):
        """In kB, read while fac still waits for the end of the pipe."""
        reader, writer = os.pipe()
        process = fac.start("linear", "fit", "/dev/stdin", "--gamma", 0.9, stdin=reader)
        os.close(reader)
        with open(writer, "wb") as pipe:
            pipe.write(b"reward,phi_0,next_phi_0\n")
            for _ in range(blocks):
                pipe.write(b"1.000000,0.500000,0.250000\n" * 40000)
            with open(f"/proc/{process.pid}/status") as status:
                size = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        assert f"{blocks * 40000} transitions" in process.finish().out
        return size

    assert peak(80) < peak(10) + 2000
