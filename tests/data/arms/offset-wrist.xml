<!-- Six joints with an offset wrist, in the proportions of a UR5e. -->
<mujoco model="offset-wrist">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" range="-6.28 6.28" actuatorfrcrange="-150 150"/>
    <geom type="capsule" size="0.035"/>
  </default>
  <custom>
    <numeric name="velocity_limit" data="3"/>
    <numeric name="acceleration_limit" data="15"/>
  </custom>
  <worldbody>
    <body name="shoulder" pos="0 0 0.16">
      <joint name="pan" axis="0 0 1"/>
      <geom fromto="0 0 0 0 0.1 0"/>
      <body name="upper_arm" pos="0 0.138 0">
        <joint name="lift"/>
        <geom fromto="0 0 0 0 0 0.425"/>
        <body name="forearm" pos="0 -0.131 0.425">
          <joint name="elbow" range="-3.14 3.14"/>
          <geom fromto="0 0 0 0 0 0.392"/>
          <body name="wrist1" pos="0 0 0.392">
            <joint name="wrist1"/>
            <geom fromto="0 0 0 0 0.1 0"/>
            <body name="wrist2" pos="0 0.127 0">
              <joint name="wrist2" axis="0 0 1"/>
              <geom fromto="0 0 0 0 0 0.07"/>
              <body name="wrist3" pos="0 0 0.1">
                <joint name="wrist3"/>
                <geom fromto="0 0 0 0 0.06 0"/>
                <site name="flange" pos="0 0.1 0" zaxis="0 1 0"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
