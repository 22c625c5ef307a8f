<!-- The paper's wall: frictionless, with its face at x = 0.6 m. Its extent is guessed. -->
<mujoco model="wall">
  <custom>
    <!-- The tool may touch this geom. N/m and N·s/m, whichever robot presses it. -->
    <numeric name="contact/wall" data="1000 3"/>
  </custom>
  <worldbody>
    <body name="wall" pos="0.6 0 0">
      <geom name="wall" type="box" pos="0.2 0 0.75" size="0.2 1.5 0.75" condim="1" rgba="0.85 0.82 0.75 1"/>
    </body>
  </worldbody>
</mujoco>
