"""Plays a run's ONNX export with ONNX Runtime in dm_control itself, from the seeds that `fac eval` uses.

python -m bench.onnx_score RUN
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]

from bench.support import parser_for, run

os.environ["MUJOCO_GL"] = "disable"
from dm_control import suite  # type: ignore[import-untyped]


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def play(session: onnxruntime.InferenceSession, seed: int, **options: float) -> tuple[float, list[Any]]:
    """An episode's return and observations. All that it knows of the task comes from the model's metadata."""
    metadata = session.get_modelmeta().custom_metadata_map
    names = [field["name"] for field in json.loads(metadata["description"])["observations"]]
    environment = suite.load(*metadata["task"].split("-"), task_kwargs=dict(random=seed, **options))
    step, total, seen = environment.reset(), 0.0, []
    while not step.last():
        seen.append(np.concatenate([np.ravel(step.observation[name]) for name in names], dtype=np.float32))
        action = session.run(["action"], dict(observation=seen[-1][None]))[0][0]
        for _ in range(int(metadata["action_repeat"])):
            if not step.last():
                step = environment.step(action)
                total += step.reward
    return total, seen


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--fac", type=Path, default=Path("build/fac"))
    args = parser.parse_args()
    report = json.loads(run(args.fac, "eval", args.run, "--json"))
    with tempfile.TemporaryDirectory() as folder:
        run(args.fac, "export", args.run, "--out", Path(folder, "policy.onnx"))
        session = open_session(Path(folder, "policy.onnx"))
    mean = np.mean([play(session, seed)[0] for seed in report["seeds"]])
    print(f"fac eval {report['mean']:.1f}, ONNX Runtime {mean:.1f}: {mean / report['mean'] - 1:+.2%}")


if __name__ == "__main__":
    main()
