<!-- The default tool of contact tasks: a 0.15 m, 0.3 kg rod along the flange's z, with a rounded tip. Guessed. -->
<mujoco model="rod">
  <worldbody>
    <body name="rod">
      <geom name="rod" type="capsule" fromto="0 0 0.01 0 0 0.14" size="0.01" mass="0.3" rgba="0.25 0.27 0.3 1"/>
      <site name="tip" pos="0 0 0.15"/>
    </body>
  </worldbody>
</mujoco>
