# A UR5e brings its flange to a target, which jumps halfway through an episode. ./fetch.sh gets the model.
model: ur5e_scene.xml
keyframe: home
control_period: 0.04
physics: {timestep: 0.005}

actions:  # targets for the model's own servos; the last joint only spins the flange
  of: [shoulder_pan, shoulder_lift, elbow, wrist_1, wrist_2]
  range: [1.2, 1.0, 1.2, 0.8, 0.5]

commands:
  target:
    range: [[-0.35, 0.35], [0.3, 0.65], [0.15, 0.65]]
    every: 2.4
    body: target

define:
  miss: target - position(attachment_site)

observations:
  target: target
  miss: {value: miss, noise: 0.001}
  joints: {value: joint_offset, noise: 0.001}
  joint_speeds: {value: joint_velocity, noise: 0.02}
  last_action: action

reward:
  near: -2 * norm(miss)
  there: exp(-norm(miss) / 0.05)
  speed: -0.005 * squares(joint_velocity)
  action_rate: -0.1 * squares(action - previous(action))

metrics:
  distance: norm(miss)
  success: norm(miss) < 0.03

episode:
  seconds: 4.8
  noise: {joint_position: 0.3}

randomise:
  payload: {range: [0, 2], of: wrist_3_link}
  gains: [0.9, 1.1]
  delay: [0, 0.02]

training:
  frames: 100k
  gamma: 0.93
  noise: 0.15
  noise_correlation: 0.5
