<!-- An ideal 1 kg point that reaches everywhere: where a user's contact task is learned by default. -->
<mujoco model="gantry">
  <custom>
    <numeric name="computed_torque" data="10000 200"/>
  </custom>
  <worldbody>
    <body name="carriage">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <inertial mass="1" pos="0 0 0" diaginertia="1e-4 1e-4 1e-4"/>
      <geom name="carriage" size="0.015" contype="0" conaffinity="0" rgba="0.2 0.45 0.7 1"/>
      <site name="flange"/>
    </body>
  </worldbody>
</mujoco>
