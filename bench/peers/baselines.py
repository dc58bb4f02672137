"""An algorithm of Stable-Baselines3 or SBX, on the course."""

import importlib
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from bench.peers.course import Array, Course


def main() -> None:
    course = Course()
    settings = course.settings
    library, name = settings.pop("algorithm").split(".")
    torch.set_num_threads(settings.pop("torch_threads", 1))
    environments: Any = DummyVecEnv([course.environment] * settings.pop("envs"))
    normalised = settings.pop("normalised", False)
    if normalised:
        environments = VecNormalize(environments, norm_reward=name == "PPO")
    if "noise" in settings:
        zero = np.zeros(environments.action_space.shape)
        settings["action_noise"] = NormalActionNoise(zero, zero + settings.pop("noise"))
    algorithm = getattr(importlib.import_module(library), name)
    model = algorithm("MlpPolicy", environments, seed=course.seed, device="cpu", **settings)

    def policy(seen: Array) -> Array:
        actions: Array = model.predict(
            environments.normalize_obs(seen) if normalised else seen, deterministic=True
        )[0]
        return actions

    model.learn(10**9, lambda *_: course.goes_on(model.num_timesteps, policy), log_interval=None)


if __name__ == "__main__":
    main()
