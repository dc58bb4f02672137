# Unitree Go1 follows velocity commands. ./fetch.sh gets the model.
model: models/unitree_go1/scene.xml
keyframe: home
control_period: 0.04
physics: {timestep: 0.005, integrator: implicitfast, cone: pyramidal}

actions: {range: {"*_hip": 0.3, "*_thigh": 0.55, "*_calf": 0.55}, kp: 40, kd: 0.8}

commands:
  move:  # forwards and to the left in m/s, and turning in rad/s
    range: [[-1, 1], [-0.5, 0.5], [-1, 1]]
    every: [3, 6]
    zero: 0.1

define:
  slip: velocity(imu).xy - move.xy
  veer: angular_velocity(imu).z - move.z
  phase: 2 * pi * 2.5 * time  # a trot at 2.5 Hz, with diagonal feet together
  lift: 0.07 * (norm(move) > 0.01) * max(0, sin(phase) * [1, -1, -1, 1])
  feet: contact(FR, FL, RR, RL)
  heights: position(FR, FL, RR, RL).z - 0.02

observations:
  command: move
  clock: "[sin(phase), cos(phase)]"
  gravity: {value: gravity(imu), noise: 0.02}
  gyro: {value: angular_velocity(imu), noise: 0.1}
  joints: {value: joint_offset, noise: 0.01}
  joint_speeds: {value: joint_velocity, noise: 0.5}
  last_action: action
  velocity: {value: velocity(imu), critic_only: true}
  height: {value: position(imu).z, critic_only: true}
  contacts: {value: feet, critic_only: true}
  foot_heights: {value: heights, critic_only: true}

reward:
  alive: 2
  speed: track(slip, 0.4) - 0.5 * norm(slip)
  turn: 0.6 * track(veer, 0.5) - 0.2 * abs(veer)
  step_height: -5 * sum(abs(heights - lift))
  rhythm: -0.6 * mean(abs(feet - (lift < 0.005)))
  level: -10 * squares(gravity(imu).xy)
  height: -60 * squares(position(imu).z - 0.28)
  wobble: -0.02 * squares(angular_velocity(imu).xy)
  pose: -0.5 * squares(joint_offset(*_hip_joint))
  torque: -0.0001 * squares(torque)
  effort: -0.02 * squares(action)
  action_rate: -0.02 * squares(action - previous(action))

metrics:
  speed_error: average(norm(slip))
  turn_error: average(abs(veer))

episode:
  seconds: 20
  noise: {joint_position: 0.1, tilt: 0.05, heading: 3.14, velocity: 0.3}
  end:
    fell: (gravity(imu).z > -0.6) + contact(trunk)

randomise:
  mass: [0.9, 1.1]
  payload: {range: [0, 2], of: trunk}
  friction: [0.5, 1.4]
  gains: [0.85, 1.15]
  damping: [0.1, 0.4]  # most of the model's damping stands for its servos' kd, which is set above
  delay: [0, 0.02]
  push: {range: [0.2, 0.8], every: [2, 5], widen: 500k}

training:
  frames: 1M
  envs: 32
  steps_per_iteration: 8
  gamma: 0.94
  noise: 0.2
  noise_correlation: 0.5
  eval_every: 100k
  log_every: 50k
