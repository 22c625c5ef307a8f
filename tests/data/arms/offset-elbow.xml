<!-- Seven joints with offsets at the elbow and wrist, in the proportions of a Franka Panda. -->
<mujoco model="offset-elbow">
  <compiler angle="radian"/>
  <default>
    <joint range="-2.8973 2.8973" actuatorfrcrange="-87 87"/>
    <geom size="0.04"/>
  </default>
  <custom>
    <numeric name="velocity_limit" data="2.2"/>
    <numeric name="acceleration_limit" data="10"/>
  </custom>
  <worldbody>
    <body name="link1" pos="0 0 0.333">
      <joint name="joint1"/>
      <geom type="capsule" fromto="0 0 -0.2 0 0 0"/>
      <body name="link2">
        <joint name="joint2" axis="0 1 0" range="-1.76 1.76"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.2"/>
        <body name="link3" pos="0 0 0.316">
          <joint name="joint3"/>
          <geom/>
          <body name="link4" pos="0.0825 0 0">
            <joint name="joint4" axis="0 -1 0" range="-3.07 -0.07"/>
            <geom type="capsule" fromto="0 0 0 -0.0825 0 0.25"/>
            <body name="link5" pos="-0.0825 0 0.384">
              <joint name="joint5"/>
              <geom/>
              <body name="link6">
                <joint name="joint6" axis="0 -1 0" range="-0.017 3.75"/>
                <geom/>
                <body name="link7" pos="0.088 0 0">
                  <joint name="joint7" axis="0 0 -1"/>
                  <geom pos="0 0 -0.06"/>
                  <site name="flange" pos="0 0 -0.107" quat="0 1 0 0"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
