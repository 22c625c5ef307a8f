<!-- The paper's door: a cabinet door with a knob on its top edge, 0.4 m from the hinge. Shapes are guessed. -->
<mujoco model="door">
  <compiler angle="radian"/>
  <worldbody>
    <body name="door" pos="0.8 0.8 0">
      <geom name="pin" type="cylinder" fromto="0 0 0 0 0 0.48" size="0.014" contype="0" conaffinity="0" group="2" rgba="0.22 0.23 0.25 1"/>
      <joint name="hinge" axis="0 0 -1" stiffness="0.4" damping="12"/>
      <!-- With the handle's 0.05 kg at 0.4 m, 0.2667 kg·m² about the hinge. -->
      <inertial mass="4.8" pos="0 -0.2 0.24" diaginertia="0.14 0.075 0.0667"/>
      <geom name="panel" type="box" pos="0 -0.2 0.24" size="0.01 0.2 0.22" rgba="0.62 0.44 0.27 1"/>
      <body name="handle" pos="0 -0.4 0.5" gravcomp="1">
        <joint name="stretch" type="slide" axis="0 -1 0" stiffness="10000" damping="3"/>
        <joint name="lift" type="slide" axis="0 0 1" damping="0.1"/>
        <inertial mass="0.05" pos="0 0 0" diaginertia="1e-6 1e-6 1e-6"/>
        <geom name="knob" type="capsule" fromto="0 0 -0.035 0 0 -0.012" size="0.012" rgba="0.8 0.7 0.3 1"/>
        <!-- A site of this name is tied to the tool by a ball joint while the task lasts. -->
        <site name="latch"/>
      </body>
    </body>
  </worldbody>
</mujoco>
