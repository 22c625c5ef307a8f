<!-- The paper's arm: two 0.5 m links with 1 kg at the end of each, moving in the xz plane. Shapes are guessed. -->
<mujoco model="two-link">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 -1 0"/>
    <geom type="capsule" size="0.02" rgba="0.2 0.45 0.7 1"/>
    <default class="trim"><geom type="cylinder" contype="0" conaffinity="0" group="2" rgba="0.22 0.23 0.25 1"/></default>
  </default>
  <custom>
    <!-- Driven by computed torque with these kp (1/s²) and kd (1/s). An arm without this takes positions only. -->
    <numeric name="computed_torque" data="10000 200"/>
  </custom>
  <worldbody>
    <geom name="mount" class="trim" type="box" pos="0 0.045 0" size="0.07 0.01 0.07"/>
    <body name="upper_arm">
      <joint name="shoulder"/>
      <inertial mass="1" pos="0.5 0 0" diaginertia="1e-12 1e-12 1e-12"/>
      <geom name="upper_arm" fromto="0 0 0 0.5 0 0"/>
      <geom class="trim" fromto="0 -0.035 0 0 0.035 0" size="0.05"/>
      <body name="forearm" pos="0.5 0 0">
        <joint name="elbow"/>
        <inertial mass="1" pos="0.5 0 0" diaginertia="1e-12 1e-12 1e-12"/>
        <geom name="forearm" fromto="0 0 0 0.48 0 0"/>
        <geom class="trim" fromto="0 -0.03 0 0 0.03 0" size="0.038"/>
        <geom class="trim" type="sphere" pos="0.476 0 0" size="0.024" rgba="1 0.42 0.04 1"/>
        <site name="flange" pos="0.5 0 0" zaxis="1 0 0"/>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key name="home" qpos="1.1 -1.4"/>
  </keyframe>
</mujoco>
