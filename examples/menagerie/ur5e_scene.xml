<!-- Menagerie's UR5e on a floor, with a ball that shows its target. -->
<mujoco model="ur5e reaching">
  <include file="models/universal_robots_ur5e/ur5e.xml"/>
  <compiler meshdir="models/universal_robots_ur5e/assets"/>
  <statistic center="0 0.3 0.35" extent="0.9"/>
  <visual>
    <headlight ambient="0.4 0.4 0.4"/>
    <global azimuth="-140" elevation="-20"/>
  </visual>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1" rgba="0.75 0.77 0.8 1"/>
    <body name="target" mocap="true">
      <geom size="0.03" rgba="0.9 0.2 0.1 0.7" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>
