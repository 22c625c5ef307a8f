<!-- The object of reach-object and reach-align, with its centre at the task frame and its z along its length.
     It stays where it is spawned, and the hand passes through it. Size and mass: guessed. -->
<mujoco model="bottle">
  <default><geom type="cylinder" contype="0" conaffinity="0" rgba="0.15 0.6 0.35 0.7"/></default>
  <worldbody>
    <body name="object">
      <geom name="bottle" size="0.03 0.07" mass="0.3"/>
      <geom name="neck" pos="0 0 0.09" size="0.012 0.02" mass="0.02"/>
    </body>
  </worldbody>
</mujoco>
