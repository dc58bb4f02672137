"""The sizes and settings of the two presets, for cheetah-run."""

from dataclasses import dataclass


@dataclass
class Preset:
    obs: int = 17
    act: int = 6
    members: int = 10
    actor_hidden: int = 256
    critic_hidden: int = 256
    sa_code: int = 64
    actor_code: int = 128
    probes: int = 512
    layers: int = 4
    batch: int = 256
    critic_updates: int = 3
    cross: bool = True  # every actor meets every transition; otherwise each meets its own share of the batch
    learning_rate: float = 3e-4
    tau: float = 0.005
    bins: int = 1  # 1: a scalar value and squared error; more: a histogram and cross-entropy
    actor_norm: bool = False  # RMS normalisation, without parameters, before each of the actor's ReLUs
    mean_target: bool = False  # bootstrap from the mean of all target critics, not from each critic's own
    smoothing: float = 0.0  # noise on the target action
    saturation: float = 0.0  # penalty on the actor's pre-tanh output, relative to mean |Q|


PRESETS = {
    "paper": Preset(),
    "default": Preset(
        members=2,
        actor_hidden=128,
        critic_hidden=128,
        actor_code=32,
        probes=32,
        layers=1,
        critic_updates=1,
        cross=False,
        learning_rate=1e-3,
        tau=0.06,
        bins=64,
        actor_norm=True,
        mean_target=True,
        smoothing=0.1,
        saturation=1e-4,
    ),
}
