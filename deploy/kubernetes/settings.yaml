# The run's settings, as for `fac train --config`.
task: walker-walk
envs: 64
frames: 1M
