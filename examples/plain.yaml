# `default` without its dynamics loss, optimism, decay, averaging and varied noise:
# fac train TASK --config plain.yaml
batch: 256
actor_hidden: 128
critic_hidden: 128
sa_code: 64
bins: 64
learning_rate: 0.001
rate_decay: 0
averaging: 0
optimism: 0
dynamics: 0
target_noise: 0.1
noise: 0.3
noise_variety: 0
short_episodes: 0
