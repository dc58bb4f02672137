<!-- Pup: a 2 kg quadruped with a hip and a knee in each leg, and nothing but a motor in each joint. -->
<mujoco model="pup">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" damping="0.02" armature="0.002"/>
    <geom type="capsule" contype="1" conaffinity="0" rgba="0.25 0.27 0.3 1"/>
    <motor ctrlrange="-3 3"/>
    <default class="hip"><joint range="-0.8 2.2"/></default>
    <default class="knee"><joint range="-2.6 -0.2"/></default>
    <default class="thigh"><geom fromto="0 0 0 0 0 -0.1" size="0.014" mass="0.1"/></default>
    <default class="shin"><geom fromto="0 0 0 0 0 -0.09" size="0.008" mass="0.04"/></default>
    <default class="foot"><geom type="sphere" pos="0 0 -0.1" size="0.014" mass="0.01"/></default>
  </default>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.7 0.8 0.95" rgb2="1 1 1" width="64" height="64"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.8 0.8 0.78" rgb2="0.68 0.68 0.66" width="64" height="64"/>
    <material name="tiles" texture="tiles" texrepeat="4 4" texuniform="true"/>
  </asset>

  <worldbody>
    <geom name="floor" type="plane" size="0 0 0.1" conaffinity="1" material="tiles" rgba="1 1 1 1"/>
    <body name="trunk" pos="0 0 0.22">
      <freejoint/>
      <light mode="trackcom" pos="0 -0.5 3" dir="0 0.15 -1"/>
      <camera name="side" mode="trackcom" pos="0 -0.8 0.25" xyaxes="1 0 0 0 0.3 1"/>
      <site name="imu"/>
      <geom name="shell" type="box" size="0.15 0.07 0.025" mass="1.3" rgba="0.95 0.55 0.15 1"/>
      <geom name="head" type="box" pos="0.17 0 0.03" size="0.035 0.03 0.025" mass="0.1" rgba="0.95 0.55 0.15 1"/>
      <body name="front_left_thigh" pos="0.13 0.09 0">
        <joint name="front_left_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="front_left_shin" pos="0 0 -0.1">
          <joint name="front_left_knee" class="knee"/>
          <geom class="shin"/>
          <geom name="front_left_foot" class="foot"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.13 -0.09 0">
        <joint name="front_right_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="front_right_shin" pos="0 0 -0.1">
          <joint name="front_right_knee" class="knee"/>
          <geom class="shin"/>
          <geom name="front_right_foot" class="foot"/>
        </body>
      </body>
      <body name="rear_left_thigh" pos="-0.13 0.09 0">
        <joint name="rear_left_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="rear_left_shin" pos="0 0 -0.1">
          <joint name="rear_left_knee" class="knee"/>
          <geom class="shin"/>
          <geom name="rear_left_foot" class="foot"/>
        </body>
      </body>
      <body name="rear_right_thigh" pos="-0.13 -0.09 0">
        <joint name="rear_right_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="rear_right_shin" pos="0 0 -0.1">
          <joint name="rear_right_knee" class="knee"/>
          <geom class="shin"/>
          <geom name="rear_right_foot" class="foot"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <motor name="front_left_hip" joint="front_left_hip"/>
    <motor name="front_left_knee" joint="front_left_knee"/>
    <motor name="front_right_hip" joint="front_right_hip"/>
    <motor name="front_right_knee" joint="front_right_knee"/>
    <motor name="rear_left_hip" joint="rear_left_hip"/>
    <motor name="rear_left_knee" joint="rear_left_knee"/>
    <motor name="rear_right_hip" joint="rear_right_hip"/>
    <motor name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>

  <sensor>
    <gyro name="gyro" site="imu"/>
  </sensor>

  <keyframe>
    <key name="stand" qpos="0 0 0.167 1 0 0 0  0.7 -1.4  0.7 -1.4  0.7 -1.4  0.7 -1.4"/>
  </keyframe>
</mujoco>
