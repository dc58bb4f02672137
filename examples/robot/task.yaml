# Pup walks at the speed that it is told, and keeps straight. docs/tutorial.md goes through this file.
model: robot.xml
keyframe: stand
control_period: 0.04

actions: {range: 0.5, kp: 6, kd: 0.15}  # joint targets within 0.5 rad of the keyframe

commands:
  speed: {range: [0.1, 0.6], every: [2, 4]}

define:
  lag: velocity(imu).x - speed
  landing: contact(*_foot) * previous(air_time(*_foot))  # the length of each step that has just ended

observations:
  speed: speed
  gravity: {value: gravity(imu), noise: 0.02}
  gyro: {value: sensor(gyro), noise: 0.05}
  joints: {value: joint_offset, noise: 0.005, history: 2}
  last_action: action
  velocity: {value: velocity(imu), critic_only: true}
  feet: {value: "min(air_time(*_foot), 0.5)", critic_only: true}

reward:
  walk:  # a product
    pace: track(lag, 0.3)
    level: tolerance(gravity(imu).z, -1, -0.99, 0.1)
  straight: 0.3 * track(angular_velocity(imu).z, 0.7)
  strides: 0.5 * sum(min(landing, 0.2))
  limp: -0.3 * sum(air_time(*_foot) > 0.3)  # or it may carry a leg
  torque: -0.002 * squares(torque)
  action_rate: -0.02 * squares(action - previous(action))

metrics:
  speed_error: average(abs(lag))

episode:
  seconds: 8
  noise: {joint_position: 0.1, tilt: 0.05}
  end:
    fell: contact(trunk)

randomise:
  mass: [0.85, 1.15]
  friction: [0.6, 1.2]
  gains: [0.85, 1.15]
  delay: [0, 0.02]
  push: {range: [0, 0.3], every: [2, 4], widen: 50k}

training:
  frames: 100k
  warmup_frames: 3k
  gamma: 0.95
  noise_correlation: 0.5
  eval_every: 25k
