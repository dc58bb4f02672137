"""The peers' settings. docs/race.md gives the reasons, and how the finalists were chosen."""

from typing import Any

Settings = dict[str, Any]


def off_policy(algorithm: str, envs: int, width: int, **changes: object) -> tuple[str, Settings]:
    """Of Stable-Baselines3 or SBX. It makes one update for a step of all its environments."""
    return "baselines", {
        "algorithm": algorithm,
        "envs": envs,
        "policy_kwargs": {"net_arch": [width, width]},
        "batch_size": 128,
        "learning_rate": 0.002,
        "learning_starts": 1000,
        "n_steps": 3,
    } | changes


def rl_tools(interval: int, width: int, batch: int, rate: float, tau: float) -> tuple[str, Settings]:
    settings: Settings = {"OPTIMIZER_ALPHA": rate, "CRITIC_POLYAK": 1 - tau}
    for net in "ACTOR", "CRITIC":
        settings |= {
            f"{net}_HIDDEN_DIM": width,
            f"{net}_BATCH_SIZE": batch,
            f"{net}_TRAINING_INTERVAL": interval,
        }
    return "rl_tools", settings | {"CRITIC_TARGET_UPDATE_INTERVAL": interval}


SB3 = "stable_baselines3.SAC"
QUICK = {"tau": 0.02, "normalised": True}
ENTRANTS: dict[str, tuple[str, Settings]] = {
    "sb3-sac": off_policy(SB3, 8, 128, **QUICK),
    "sbx-sac": off_policy("sbx.SAC", 4, 128, **QUICK),
    "sbx-sac-wide": off_policy("sbx.SAC", 16, 128, **QUICK, gradient_steps=4, policy_delay=2),
    "sbx-td3": off_policy("sbx.TD3", 16, 128, **QUICK, gradient_steps=4, noise=0.2),
    "sbx-ddpg": off_policy("sbx.DDPG", 16, 128, **QUICK, gradient_steps=4, noise=0.2),
    "sbx-tqc": off_policy("sbx.TQC", 16, 128, **QUICK, gradient_steps=4, policy_delay=2),
    "sbx-crossq": off_policy("sbx.CrossQ", 16, 256, gradient_steps=3),
    "sbx-ppo": (
        "baselines",
        {
            "algorithm": "sbx.PPO",
            "envs": 16,
            "normalised": True,
            "n_steps": 256,
            "batch_size": 256,
            "learning_rate": 0.001,
        },
    ),
    "rl-tools": rl_tools(1, 64, 100, 0.001, 0.005),
    "rl-tools-wide": rl_tools(2, 128, 128, 0.002, 0.02),
}
ON_MUJOCO = ["sbx-sac-wide", "sb3-sac", "rl-tools-wide"]
FINALISTS = {
    "cheetah-run": ON_MUJOCO,
    "walker-walk": ON_MUJOCO,
    "Pendulum-v1": ["sbx-sac", "sb3-sac", "rl-tools"],
}
